## Plays one side of the demo. The test leaves the tick to compare in a file.
extends "suite.gd"


## How many pixels of a part of the picture have the colour of fire.
func fire_in(image: Image, part: Rect2i) -> int:
	var count := 0
	for y in range(part.position.y, part.end.y):
		for x in range(part.position.x, part.end.x):
			var color := image.get_pixel(x, y)
			count += int(color.r > 0.7 and color.r > color.b + 0.3)
	return count


func on_screen(corner: Vector3, opposite: Vector3) -> Rect2i:
	var camera := root.get_camera_3d()
	var part := Rect2(camera.unproject_position(corner), Vector2.ZERO)
	return root.get_stretch_transform() * part.expand(camera.unproject_position(opposite))


func test_the_duel() -> void:
	world = load("res://duel.tscn").instantiate()
	root.add_child(world)
	get_multiplayer().server_disconnected.disconnect(quit)
	var scene: SparkcastScene = world.sparks
	var audits := []
	scene.audited.connect(func(_tick, has_passed): audits.append(has_passed))
	await until("both are there", func(): return world.wizards.get_child_count() == 2)
	var host = world.wizards.get_node("1")
	var guest = world.wizards.get_children().filter(func(it): return it != host)[0]
	var fired_ms := 0
	while guest.hits_taken == 0:
		if get_multiplayer().is_server() and Time.get_ticks_msec() > fired_ms + 1000:
			fired_ms = Time.get_ticks_msec()
			host.fire.rpc()
		await process_frame
	same(host.hits_taken, 0)
	print("HIT")
	await until("there is a tick", func(): return FileAccess.file_exists(options["tick"]))
	report["tally"] = await scene.checksum_at(
		FileAccess.get_file_as_string(options["tick"]).to_int()
	)
	var wall := on_screen(Vector3(1.2, 0.1, 0.25), Vector3(2.3, 2.3, 0.25))
	var beside := on_screen(Vector3(2.6, 0.1, 0.25), Vector3(4, 4, 0.25))
	var image := await picture()
	image.save_png(options["picture"])
	report["fire"] = {"on_wall": fire_in(image, wall), "beside": fire_in(image, beside)}
	world.get_node("Wall/Mesh").hide()
	report["fire"]["without_wall"] = fire_in(await picture(), wall)
	await until("it has been audited", func(): return not audits.is_empty())
	expect(not audits.has(false), audits)
	print("DONE")
	await until("the other is done", func(): return not FileAccess.file_exists(options["tick"]))
