## Draws copies of ../torch.json with the plug-in, as nodes.
## After "--" comes how many there are.
extends "timed.gd"

const WARM_UP := 70
const MIDDLE := Vector2(640, 360)


func _initialize() -> void:
	var scene := SparkcastScene.new()
	scene.add_file("torch.json", FileAccess.get_file_as_bytes("res://../torch.json"))
	root.add_child(scene)
	for _index: int in OS.get_cmdline_user_args()[0].to_int():
		var torch := SparkcastEmitter2D.new()
		torch.effect = "torch"
		torch.position = MIDDLE
		root.add_child(torch)

	await measure(WARM_UP)
	# A frame that did not move the particles on would not be a fair one.
	if scene.get_tick() < WARM_UP + TIMED - 4:
		quit(1)
