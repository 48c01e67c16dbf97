## Runs from a pack, where Godot keeps no picture's file by itself.
extends "suite.gd"


func test_the_folder_of_effects_has_come_along() -> void:
	var scene := open(true)
	same((await scene.spawn("badge", null))["ok"], true)
