## Commands and nodes in a local scene, at 60 frames a second.
extends "suite.gd"


func test_its_checksum_is_the_command_lines() -> void:
	var scene := in_3d()
	var answer: Dictionary = await scene.spawn("fountain", null, {"seed": 7})
	report["fountain"] = await scene.checksum_at(answer["tick"] + 30)
	expect(places(scene).size() > 100, "it is drawn")
	await frames(800)
	var late: Dictionary = await scene.checksum_at(answer["tick"])
	expect(not late["ok"] and "too long ago" in late["problem"]["detail"], late)


func test_an_emitter_is_spawned_moved_and_stopped() -> void:
	var scene := in_3d()
	var lasting: Dictionary[String, Variant] = {"id": "a", "schedule": {"sleep": 600}}
	var connections := heard(scene.connected)
	var answer: Dictionary = await scene.spawn("dot", Vector3(1, 2, 3), lasting)
	same([answer["ok"], answer["status"], answer["id"], connections.size()], [true, 201, "a", 1])
	await frames(3)
	near(places(scene), [Vector3(1, 2, 3)])
	await scene.move("a", Transform3D(Basis.IDENTITY, Vector3(4, 0, 0)))
	await scene.burst("a", 1)
	await frames(20)
	near(places(scene), [Vector3(4, 0, 0), Vector3(4, 0, 0)])
	await scene.stop("a", true)
	await frames(3)
	same(places(scene), [])


func test_bad_input_is_refused_with_its_cause() -> void:
	var scene := in_3d()
	var refused := heard(scene.refused)
	var looped := {}
	looped["self"] = looped
	var cases := {
		"fountain": func(): return await scene.spawn("fountian", null),
		"is no place": func(): return await scene.spawn("dot", "here"),
		"not a finite": func(): return await scene.spawn("dot", Vector3(NAN, 0, 0)),
		"cannot be sent": func(): return await scene.spawn("dot", null, {"tint": world}),
		"nest": func(): return await scene.spawn("dot", null, looped),
		"count": func(): return await scene.burst("nobody", -1),
		"type": func(): return await scene.send({}),
		"a name": func(): return await scene.preload([7]),
		"nothing": func(): return await scene.preload(["nothing"]),
	}
	for cause in cases:
		var answer: Dictionary = await cases[cause].call()
		expect(not answer["ok"] and cause in answer["problem"]["detail"], [cause, answer])
	looped.clear()
	same(refused.size(), cases.size())
	same(refused[0]["effect"], "fountian")


func test_a_wrong_url_is_told_and_can_be_mended() -> void:
	var scene := open(false, {"url": "localhost"})
	var reasons := heard(scene.disconnected)
	var answer: Dictionary = await scene.spawn("hit", null)
	expect(not answer["ok"] and "/view/NAME" in reasons[0], [answer, reasons])
	scene.url = ""
	same((await scene.spawn("hit", null))["ok"], true)


func test_the_folder_of_effects_is_played_and_preloaded() -> void:
	var scene := in_3d()
	var progress := heard(scene.preload_progressed)
	same((await scene.preload(["badge", {"effect": "hit"}]))["ok"], true)
	same(progress.back(), 2)
	await scene.spawn("badge", null)
	await frames(3)
	var material: ShaderMaterial = batches(scene)[0].material_override
	same(material.get_shader_parameter("picture").get_size(), Vector2(3, 2))


func test_an_emitter_follows_its_node_while_that_is_there() -> void:
	var scene := in_3d()
	add_effect(scene, "stream", dot({}, {"emit": {"population": 1}, "life": 0.1}))
	var arm: Node3D = put(Node3D.new(), {"rotation_degrees": Vector3(0, 0, 90)})
	var emitter = put(
		SparkcastEmitter3D.new(), {"effect": "stream", "position": Vector3(2, 0, 0)}, arm
	)
	await frames(5)
	near(places(scene), [Vector3(0, 2, 0)])
	arm.position.x = 5
	await frames(20)
	near(places(scene), [Vector3(5, 2, 0)])
	for property in ["emitting", "visible"]:
		emitter.set(property, false)
		await frames(20)
		same([places(scene), emitter.get_emitter_id()], [[], ""])
		emitter.set(property, true)
		await frames(5)
		same(places(scene).size(), 1)
	arm.free()
	await frames(20)
	same(places(scene), [])


func test_a_one_shot_fires_each_time_that_it_is_set() -> void:
	var scene := in_3d()
	var emitter = put(SparkcastEmitter3D.new(), {"effect": "dot", "one_shot": true})
	for shots in [1, 2]:
		await frames(10)
		same([places(scene).size(), emitter.emitting], [shots, false])
		emitter.emitting = true


func test_parameters_are_properties_that_change_live_particles() -> void:
	var scene := in_3d()
	var emitter = put(SparkcastEmitter3D.new(), {"effect": "badge"})
	var listed: Array = emitter.get_property_list().filter(func(it): return "params/" in it["name"])
	same(listed.map(func(it): return it["type"]), [TYPE_COLOR, TYPE_FLOAT])
	same([emitter.get("params/color"), emitter.get("params/size")], [Color.RED, 1.0])
	await frames(3)
	emitter.set("params/size", 3.5)
	await frames(20)
	var instances: MultiMesh = batches(scene)[0].multimesh
	expect(is_equal_approx(instances.buffer[0], 3.5), instances.buffer)
	emitter.params = {}
	await frames(20)
	expect(is_equal_approx(instances.buffer[0], 1.0), instances.buffer)


func test_anchors_are_followed_on_the_same_frame() -> void:
	var scene := in_3d()
	var hand: Node3D = put(Node3D.new())
	put(SparkcastAnchor.new(), {"name": "hand"}, hand)
	scene.spawn("dot", Vector3(1, 0, 0), {"anchor": "hand"})
	put(SparkcastEmitter3D.new(), {"effect": "dot", "anchored": true}, hand)
	await frames(5)
	hand.transform = Transform3D(Basis(Vector3.BACK, PI / 2), Vector3(3, 0, 0))
	await frames(1)
	near(places(scene), [Vector3(3, 1, 0), Vector3(3, 0, 0)])


## Drops a particle on a shape, and gives where it hit.
func hit_on(scene: SparkcastScene, shape: Node, from: Variant) -> Dictionary:
	var is_2d := shape is Node2D
	var body: Node = put(StaticBody2D.new() if is_2d else StaticBody3D.new())
	put(SparkcastSolid.new(), {}, put(shape, {}, body))
	await frames(4)
	scene.spawn("drop", from)
	var event: Dictionary = await scene.hit
	same(event["collider"], body)
	body.free()
	return event


func made(resource: Variant, properties: Dictionary) -> Variant:
	for key in properties:
		resource.set(key, properties[key])
	return resource


func test_each_shape_in_3d_is_a_solid() -> void:
	var scene := in_3d()
	add_effect(scene, "drop", drop())
	var deaths := heard(scene.died)
	var roof := [Vector3(-1, 1, -1), Vector3(1, 1, -1), Vector3(0, 1, 1)]
	var heights := [1, 1, 1, 1]
	var shapes := [
		made(SphereShape3D.new(), {"radius": 1}),
		made(BoxShape3D.new(), {"size": Vector3(1, 2, 1)}),
		made(CapsuleShape3D.new(), {"height": 2}),
		made(CylinderShape3D.new(), {"height": 2}),
		made(WorldBoundaryShape3D.new(), {"plane": Plane(Vector3.UP, 1)}),
		made(ConvexPolygonShape3D.new(), {"points": roof + [Vector3.ZERO, Vector3(0, 0.5, 0)]}),
		made(ConcavePolygonShape3D.new(), {"data": PackedVector3Array(roof)}),
		made(HeightMapShape3D.new(), {"map_data": PackedFloat32Array(heights)}),
	]
	var placing := Transform3D(Basis.from_scale(Vector3.ONE * 2), Vector3(5, 1, 0))
	for shape in shapes:
		var node = made(CollisionShape3D.new(), {"shape": shape, "transform": placing})
		var event := await hit_on(scene, node, Vector3(5, 6, 0))
		near([event["position"], event["normal"]], [Vector3(5, 3, 0), Vector3.UP])
	await frames(2)
	same(deaths.size(), shapes.size())


func test_each_shape_in_2d_is_a_solid() -> void:
	var scene := open(true, {"pixels_per_unit": 10})
	add_effect(scene, "drop", drop())
	var roof := PackedVector2Array([Vector2(-9, -20), Vector2(9, -20), Vector2(0, 5)])
	var shapes := [
		made(CircleShape2D.new(), {"radius": 20}),
		made(RectangleShape2D.new(), {"size": Vector2(10, 40)}),
		made(CapsuleShape2D.new(), {"height": 40}),
		made(WorldBoundaryShape2D.new(), {"distance": 20}),
		made(SegmentShape2D.new(), {"a": roof[0], "b": roof[1]}),
		made(ConvexPolygonShape2D.new(), {"points": roof}),
	]
	var nodes := shapes.map(func(it): return made(CollisionShape2D.new(), {"shape": it}))
	for node in nodes + [made(CollisionPolygon2D.new(), {"polygon": roof})]:
		node.position = Vector2(50, 100)
		var event := await hit_on(scene, node, Vector2(50, 10))
		near([event["position"], event["normal"]], [Vector2(50, 80), Vector2.UP], 0.3)
		near([event["velocity"]], [Vector2(0, 100)], 0.3)


func test_a_solid_follows_its_shape() -> void:
	var scene := in_3d()
	add_effect(scene, "drop", drop())
	var hits := heard(scene.hit)
	var shape: CollisionShape3D = put(CollisionShape3D.new(), {"shape": BoxShape3D.new()})
	put(SparkcastSolid.new(), {}, shape)
	var changes := [
		func(): shape.position.y = 1,
		func(): shape.shape.size.y = 3,
		func(): shape.disabled = true,
	]
	for change in changes:
		await frames(2)
		change.call()
		await frames(20)
		scene.spawn("drop", Vector3(0, 6, 0))
		await scene.died
	near(hits.map(func(it): return it["position"]), [Vector3(0, 1.5, 0), Vector3(0, 2.5, 0)])


func test_a_crowd_takes_few_nodes_and_is_thinned_beyond_the_most() -> void:
	var scene := in_3d()
	var two := {"layers": dot()["layers"] + dot({"blend": "add"}, {"name": "glow"})["layers"]}
	add_effect(scene, "two", two)
	for _index in 500:
		scene.spawn("two", null)
	await frames(3)
	same([places(scene).size(), batches(scene).size()], [1000, 128])
	await scene.send({"type": "stop", "labels": {}, "particles": "clear"})
	scene.max_particles = 1000
	scene.send({"type": "spawn", "effect": dot({}, {"emit": {"burst": 3000}})})
	await frames(5)
	expect(absi(places(scene).size() - 750) < 100, places(scene).size())


func test_a_listener_may_free_the_scene() -> void:
	var scene := in_3d()
	var emitter = put(SparkcastEmitter3D.new(), {"effect": "dot"})
	scene.spawn("dot", null)
	await scene.spawn("dot", null)
	scene.free()
	await frames(2)
	var next: SparkcastScene = put(SparkcastScene.new(), {"max_wait_ms": -1})
	add_effect(next, "dot", dot())
	await frames(5)
	same([places(next).size(), emitter.get_emitter_id().is_empty()], [1, false])


func test_a_slow_join_holds_up_no_frame() -> void:
	var scene := open(false, {"max_wait_ms": 0, "max_particles": 10_000_000})
	var crowd := dot({}, {"emit": {"rate": 10_000}, "life": 30})
	crowd["layers"][0]["update"] = [{"type": "turbulence", "acceleration": 1}]
	await frames(2)
	var answer: Dictionary = await scene.send(
		{"type": "spawn", "effect": crowd, "schedule": {"prewarm": 3}}
	)
	var shown := {}
	var count := 0
	while scene.get_tick() < answer["tick"] + 30:
		shown[scene.get_tick()] = true
		count += 1
		await process_frame
	expect(count > shown.size() + 1, "frames went on while the particles were worked out")
