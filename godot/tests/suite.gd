## Runs each method whose name starts with "test_", each in a tree of its own.
## After "--" comes a JSON object of options. What it learns is printed as one line of JSON.
extends SceneTree

const PATIENCE_MS := 60_000

var options: Dictionary = {}
var report := {"failures": [], "tests": 0}
var world: Node
var _test := ""


func _initialize() -> void:
	options = JSON.parse_string(OS.get_cmdline_user_args()[0])
	await process_frame
	for method in get_method_list():
		_test = method["name"]
		if _test.begins_with("test_"):
			print(_test)
			await call(_test)
			report["tests"] += 1
			if is_instance_valid(world):
				world.queue_free()
			await process_frame
	print("REPORT ", JSON.stringify(report))
	quit()


func expect(holds: bool, what: Variant) -> void:
	if not holds:
		report["failures"].append("%s: %s" % [_test, what])
		print("FAILED ", what)


func same(found: Variant, expected: Variant) -> void:
	expect(found == expected, "%s is not %s" % [found, expected])


func frames(count: int) -> void:
	for _frame in count:
		await process_frame


func until(what: String, holds: Callable) -> void:
	var deadline := Time.get_ticks_msec() + PATIENCE_MS
	while not holds.call() and Time.get_ticks_msec() < deadline:
		await process_frame
	expect(holds.call(), "gave up waiting until " + what)


## Gives a node some properties, and adds it to a parent or to the world.
func put(node: Node, properties := {}, parent: Node = null) -> Variant:
	for key in properties:
		node.set(key, properties[key])
	(parent if parent else world).add_child(node)
	return node


## A new world, and a scene in it that frames wait for.
func open(is_2d: bool, properties := {}) -> SparkcastScene:
	world = Node2D.new() if is_2d else Node3D.new()
	root.add_child(world)
	return put(SparkcastScene.new(), properties.merged({"max_wait_ms": -1}))


## With a camera, and the effect "dot".
func in_3d() -> SparkcastScene:
	var scene := open(false)
	put(Camera3D.new(), {"position": Vector3(0, 0, 30)})
	add_effect(scene, "dot", dot())
	return scene


## Collects what a signal gives first.
func heard(given: Signal) -> Array:
	var all := []
	given.connect(func(first = null, _second = null): all.append(first))
	return all


## An effect with one white particle that stays where its emitter is.
func dot(look := {}, layer := {}) -> Dictionary:
	var own := {"name": "dot", "emit": {"burst": 1}, "life": 600, "space": "local"}
	own["look"] = look.merged({"size": 1, "texture": "square"})
	return {"layers": [layer.merged(own)]}


## An effect that drops a particle, and tells of its hit.
func drop(speed := 10.0) -> Dictionary:
	var layer := {"name": "drop", "emit": {"burst": 1}, "life": 2, "events": ["collided", "died"]}
	layer["init"] = [{"type": "velocity", "direction": [0, -1, 0], "speed": speed}]
	layer["update"] = [{"type": "collide", "with": "scene", "kill": true}]
	return {"layers": [layer]}


func add_effect(scene: SparkcastScene, effect_name: String, effect: Dictionary) -> void:
	scene.add_file(effect_name + ".json", JSON.stringify(effect).to_utf8_buffer())


## The nodes that draw a scene's batches now.
func batches(node: Node) -> Array:
	var all := []
	for child in node.get_children(true):
		all.append_array(batches(child))
	if (node is MultiMeshInstance2D or node is MultiMeshInstance3D) and node.visible:
		all.append(node)
	return all


## Where each of its sprites is drawn.
func places(scene: SparkcastScene) -> Array:
	var all := []
	for batch in batches(scene):
		var instances: MultiMesh = batch.multimesh
		var numbers := instances.buffer
		for index in instances.visible_instance_count:
			if batch is Node2D:
				all.append(Vector2(numbers[16 * index + 3], numbers[16 * index + 7]))
			else:
				var at := 20 * index
				all.append(Vector3(numbers[at + 3], numbers[at + 7], numbers[at + 11]))
	return all


func near(found: Array, expected: Array, within := 0.01) -> void:
	var holds := found.size() == expected.size()
	for index in found.size() if holds else 0:
		holds = holds and found[index].distance_to(expected[index]) < within
	expect(holds, "%s is not %s" % [found, expected])


func picture(viewport: Viewport = root) -> Image:
	await frames(4)
	await RenderingServer.frame_post_draw
	return viewport.get_texture().get_image()
