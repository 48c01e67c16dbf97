@tool
## Opens a scene that has only an emitter, and reports what the editor's viewport shows.
extends EditorPlugin


func _enter_tree() -> void:
	var report := {"failures": [], "tests": 1}
	await get_tree().create_timer(2).timeout
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	EditorInterface.open_scene_from_path("res://editor/badge.tscn")
	EditorInterface.set_main_screen_editor("3D")
	var emitter := EditorInterface.get_edited_scene_root()
	EditorInterface.edit_node(emitter)
	report["at_first"] = await middle(Color.RED)
	emitter.set("params/color", Color.GREEN)
	report["with_a_parameter"] = await middle(Color.GREEN)
	var text := FileAccess.get_file_as_string("res://effects/badge.json")
	var file := FileAccess.open("res://effects/badge.json", FileAccess.WRITE)
	file.store_string(text.replace('"color": { "param": "color" }', '"color": "blue"'))
	file.close()
	report["after_an_edit"] = await middle(Color.BLUE)
	get_viewport().get_texture().get_image().save_png("res://editor.png")
	EditorInterface.save_scene()
	report["saved"] = FileAccess.get_file_as_string("res://editor/badge.tscn")
	report["help"] = await help_of("SparkcastEmitter2D") + await help_of("SparkcastScene")
	print("REPORT ", JSON.stringify(report))
	var editor := EditorInterface.get_base_control().get_parent()
	editor.notification.call_deferred(NOTIFICATION_WM_CLOSE_REQUEST)


## Whether much of the viewport comes to have a colour.
func middle(color: Color) -> bool:
	for _attempt in 100:
		await get_tree().create_timer(0.3).timeout
		var image := EditorInterface.get_editor_viewport_3d().get_texture().get_image()
		var found := image.get_pixelv(image.get_size() / 2 + Vector2i(-15, 25))
		if Vector3(found.r - color.r, found.g - color.g, found.b - color.b).length() < 0.4:
			return true
	return false


func help_of(type: String) -> String:
	var scripts := EditorInterface.get_script_editor()
	# Godot 4.6 reports an error of its own here, also for its own classes.
	Engine.print_error_messages = false
	scripts.goto_help("class_name:" + type)
	await get_tree().create_timer(1).timeout
	Engine.print_error_messages = true
	var page: Node = scripts.find_children("*", "EditorHelp", true, false).back()
	var labels := page.find_children("*", "RichTextLabel", true, false)
	return "".join(labels.map(func(it): return it.get_parsed_text()))
