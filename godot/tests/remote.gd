## A scene on a server that has y down, over a slow link. Its REST API is the witness.
extends "suite.gd"


func join(token: String) -> SparkcastScene:
	return open(true, {"url": options["url"], "token": options[token], "pixels_per_unit": 10})


func listed(kind: String) -> Array:
	var http: HTTPRequest = put(HTTPRequest.new())
	http.request(options["api"] + kind, ["Authorization: Bearer " + options["admin"]])
	var body: PackedByteArray = (await http.request_completed)[3]
	return JSON.parse_string(body.get_string_from_utf8())[kind]


## Waits for the server to list these positions.
func lists(kind: String, expected: Array) -> void:
	var deadline := Time.get_ticks_msec() + PATIENCE_MS
	var found = null
	while found != expected and Time.get_ticks_msec() < deadline:
		found = (await listed(kind)).map(func(it): return Vector2(it.position[0], it.position[1]))
	same(found, expected)


func test_a_wrong_token_is_told_and_a_new_one_gets_in() -> void:
	var scene := open(true, {"url": options["url"], "token": "wrong"})
	var reason: String = await scene.disconnected
	expect("token" in reason and not scene.is_live(), reason)
	scene.token = options["player"]
	await scene.connected


func test_only_the_authority_sends_and_it_does_again_after_a_cut() -> void:
	var scene := join("player")
	var own = put(SparkcastEmitter2D.new(), {"effect": "badge", "position": Vector2(30, 50)})
	var other = put(SparkcastEmitter2D.new(), {"effect": "badge", "position": Vector2(70, 0)})
	other.set_multiplayer_authority(2)
	await lists("emitters", [Vector2(3, 5)])
	own.position.y = 80
	await lists("emitters", [Vector2(3, 8)])
	var has_texture := func():
		return batches(scene).any(
			func(it): return it.material.get_shader_parameter("picture").get_width() == 3
		)
	await until("its texture has come", has_texture)
	await until("it has come to rest", func(): return places(scene) == [Vector2(30, 80)])
	var reasons := heard(scene.disconnected)
	print("CUT")
	await scene.connected
	expect(reasons.size() > 0, "it told of the cut")
	own.position.y = 90
	await lists("emitters", [Vector2(3, 9)])
	own.set_multiplayer_authority(2)
	other.set_multiplayer_authority(1)
	await lists("emitters", [Vector2(7, 0)])
	same((await scene.audited)[1], true)
	world.queue_free()
	world = Node.new()
	root.add_child(world)
	await lists("emitters", [])


func test_a_preloaded_shot_shows_before_its_answer() -> void:
	var scene := join("player")
	same((await scene.preload([{"effect": "flash", "schedule": {"cycles": 1}}]))["ok"], true)
	var gun = put(
		SparkcastEmitter2D.new(), {"effect": "flash", "one_shot": true, "emitting": false}
	)
	for shot in [Vector2(40, 60), Vector2(90, 60)]:
		gun.position = shot
		gun.restart()
		await frames(2)
		# The round trip is twelve ticks.
		var soon := scene.get_tick() + 2
		await until("it is due", func(): return scene.get_tick() >= soon)
		same(places(scene).count(shot), 1)
		await until("it is over", func(): return not places(scene).has(shot))


func test_a_player_is_refused_what_is_not_theirs() -> void:
	var scene := join("player")
	var refused := heard(scene.refused)
	same((await scene.send({"type": "wind", "wind": Vector2(10, 0)}))["status"], 403)
	same(refused[0], {"type": "wind", "wind": [1.0, 0.0, 0.0]})


func test_solids_are_hit_where_godot_has_them() -> void:
	var scene := join("admin")
	var ramp := PackedVector2Array([Vector2(-50, 0), Vector2(50, 0), Vector2(50, -100)])
	var shape = put(CollisionPolygon2D.new(), {"polygon": ramp, "position": Vector2(0, 200)})
	put(SparkcastSolid.new(), {}, shape)
	await lists("solids", [Vector2(0, 20)])
	for turn in [0, PI / 4]:
		shape.rotation = turn
		await create_timer(1).timeout
		scene.send({"type": "spawn", "effect": drop(), "position": Vector2(0, 100)})
		var event: Dictionary = await scene.hit
		var expected := Vector2(0, 200 - 50 / sqrt(2)) if turn else Vector2(0, 150)
		near([event["position"]], [expected], 0.1)
		near([event["normal"]], [Vector2(-1, -1).normalized().rotated(turn)])


func test_a_mesh_is_stored_for_its_solid() -> void:
	var scene := open(false, {"url": options["url"], "token": options["admin"]})
	var faces := ConcavePolygonShape3D.new()
	faces.set_faces([Vector3(-1, 1, -1), Vector3(1, 1, -1), Vector3(0, 1, 1)])
	var shape = put(CollisionShape3D.new(), {"shape": faces, "position": Vector3(0, 2, 0)})
	put(SparkcastSolid.new(), {}, shape)
	await lists("solids", [Vector2(0, -2)])
	scene.send({"type": "spawn", "effect": drop(), "position": Vector3(0, 6, 0)})
	near([(await scene.hit)["position"]], [Vector3(0, 3, 0)])
