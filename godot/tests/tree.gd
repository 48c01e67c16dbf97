## A local scene in a tree that does what games do to theirs.
extends "suite.gd"


func test_an_emitter_may_be_instanced_on_a_thread() -> void:
	var scene := in_3d()
	var thread := Thread.new()
	thread.start(func(): return load("res://editor/badge.tscn").instantiate())
	put(thread.wait_to_finish())
	await frames(5)
	same(places(scene).size(), 1)


func test_a_refused_value_holds_up_nothing_else() -> void:
	var scene := in_3d()
	var refused := heard(scene.refused)
	var params: Dictionary[String, float] = {"size": 99}
	var emitter = put(SparkcastEmitter3D.new(), {"effect": "badge", "params": params})
	await frames(5)
	same([places(scene), refused.size()], [[], 1])
	emitter.set("params/size", 2)
	await frames(60)
	emitter.set("params/size", 99)
	emitter.position.x = 5
	await frames(4)
	near(places(scene), [Vector3(5, 0, 0)])
	same(refused.size(), 2)


func test_an_emitter_starts_once_its_effect_is_there() -> void:
	var scene := in_3d()
	var refused := heard(scene.refused)
	put(SparkcastEmitter3D.new(), {"effect": "late"})
	await scene.refused
	add_effect(scene, "late", dot())
	await until("it shows", func(): return places(scene).size() == 1)
	same(refused.size(), 1)


func test_each_node_goes_to_the_scene_of_its_space() -> void:
	world = Node.new()
	root.add_child(world)
	var parents := [
		world,
		put(CanvasLayer.new()),
		put(Node3D.new(), {}, put(SubViewport.new(), {"own_world_3d": true})),
		put(Node2D.new()),
	]
	var scenes := []
	for index in parents.size():
		scenes.append(put(SparkcastScene.new(), {"max_wait_ms": -1}, parents[index]))
		add_effect(scenes[index], "dot", dot())
		var emitter = SparkcastEmitter2D.new() if index % 2 else SparkcastEmitter3D.new()
		emitter.position.x = index
		put(emitter, {"effect": "dot"}, parents[index])
		if index % 2 == 0:
			put(Camera3D.new(), {"position": Vector3(0, 0, 30)}, parents[index])
	await frames(5)
	var expected := [[Vector3(0, 0, 0)], [Vector2(1, 0)], [Vector3(2, 0, 0)], [Vector2(3, 0)]]
	same(scenes.map(places), expected)


func test_a_paused_scene_stands_still_and_answers() -> void:
	var scene := in_3d()
	await frames(3)
	paused = true
	await frames(1)
	var tick := scene.get_tick()
	same((await scene.preload(["hit"]))["ok"], true)
	await frames(5)
	same(scene.get_tick(), tick)
	paused = false


func test_a_scene_that_goes_answers_what_was_awaited() -> void:
	var scene := in_3d()
	var answer := scene.checksum_at(1_000_000)
	scene.queue_free()
	same((await answer)["ok"], false)


func test_particles_stay_where_their_node_was_freed() -> void:
	var scene := in_3d()
	var shot := {"effect": "dot", "one_shot": true, "emitting": false, "position": Vector3.UP}
	var bomb = put(SparkcastEmitter3D.new(), shot)
	var held := {"effect": "dot", "anchored": true, "position": Vector3.RIGHT}
	var torch = put(SparkcastEmitter3D.new(), held)
	await frames(5)
	bomb.restart()
	bomb.free()
	torch.free()
	await frames(5)
	near(places(scene), [Vector3.RIGHT, Vector3.UP])


func test_a_scene_keeps_its_files_when_it_is_moved() -> void:
	var scene := in_3d()
	var listener := func(_node): scene.is_live()
	node_added.connect(listener)
	var material := StandardMaterial3D.new()
	var emitter = put(SparkcastEmitter3D.new(), {"effect": "dot", "materials": {"dot": material}})
	await frames(5)
	scene.reparent(put(Node3D.new()))
	await frames(5)
	emitter.name = "Renamed"
	emitter.restart()
	await frames(5)
	same([places(scene).size(), batches(scene).size()], [2, 1])
	same(batches(scene)[0].material_override, material)
	node_added.disconnect(listener)


func test_an_emitter_that_has_long_been_still_follows_again() -> void:
	var scene := in_3d()
	add_effect(scene, "dot", dot().merged({"schedule": {"sleep": 600}}))
	var arm: Node3D = put(Node3D.new())
	var emitter = put(SparkcastEmitter3D.new(), {"effect": "dot"}, arm)
	await frames(60)
	arm.position.x = 2
	await frames(8)
	near(places(scene), [Vector3(2, 0, 0)])
	await frames(60)
	emitter.burst(1)
	await frames(2)
	same(places(scene).size(), 2)
