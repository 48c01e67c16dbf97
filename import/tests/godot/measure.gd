extends SceneTree
## Measures where Godot's own particles are. It takes a file of cases, and one for the results.
##
## A case is {"scene", "path", "alone", "frames", "runs"}. Its result has a list for each of those
## frames, with the box around the particles' centres in each run that had any: [x, y, z, x, y, z].

const EVERYWHERE: float = 100000.0
## Between the seeds of two runs. The CPU's classes add a particle's number to theirs.
const SEED_GAP: int = 1000003

var _next_seed: int = 1
var _serial_gap: int = 1
## Each CPUParticles2D's multimesh.
var _multimeshes: Dictionary[Node, RID] = {}


func _initialize() -> void:
	# Pictures and sounds have not been imported, and do not move a particle.
	ResourceLoader.set_abort_on_missing_resources(false)
	_run()


func _run() -> void:
	var files: PackedStringArray = OS.get_cmdline_user_args()
	var cases: Array = JSON.parse_string(FileAccess.get_file_as_string(files[0]))
	await process_frame
	root.add_child(_camera())
	var stages: Array[Node] = []
	var watched: Array[Array] = []
	var results: Array[Array] = []
	var last: int = 0
	for case: Dictionary in cases:
		stages.append(Node.new())
		watched.append(_set_up(case, stages.back()))
		results.append([])
		last = maxi(last, case.frames.back())
	await process_frame
	for stage: Node in stages:
		root.add_child(stage)
	for frame: int in range(1, last + 2):
		await RenderingServer.frame_post_draw
		for index: int in cases.size():
			if watched[index].is_empty():
				continue
			var steps: float = frame - _lag(watched[index][0])
			if cases[index].frames.has(steps):
				results[index].append(_boxes(watched[index]))
			if cases[index].frames.back() == steps:
				watched[index].clear()
				stages[index].queue_free()
	FileAccess.open(files[1], FileAccess.WRITE).store_string(JSON.stringify(results))
	quit()


## Moments are counted in an emitter's own time. GPUParticles3D starts on the frame after a camera
## has seen it, and the CPU's classes take a step as they enter the tree.
func _lag(emitter: Node) -> int:
	if emitter is GPUParticles3D:
		return 1
	return 0 if emitter is GPUParticles2D else -1


## The GPU's classes run only while a camera sees them.
func _camera() -> Camera3D:
	var camera := Camera3D.new()
	camera.set_orthogonal(EVERYWHERE, 1.0, 2.0 * EVERYWHERE)
	camera.position.z = EVERYWHERE
	return camera


## Gives the emitter of each run.
func _set_up(case: Dictionary, stage: Node) -> Array[Node]:
	var emitters: Array[Node] = []
	var packed: PackedScene = load(case.scene)
	var scene: Node = packed.instantiate() if packed else null
	var original: Node = scene.get_node_or_null(case.path) if scene else null
	if not case.alone:
		stage = _world(stage)
	for run: int in case.runs if original else 0:
		var emitter: Node = _copy(original)
		if case.alone:
			stage.add_child(emitter)
			_start(emitter)
		else:
			emitter = _place(emitter, packed.instantiate(), case.path, stage)
		emitters.append(emitter)
	if scene:
		scene.free()
	return emitters


## Keeps a scene's colliders from all other cases.
func _world(stage: Node) -> Node:
	var world := SubViewport.new()
	world.size = Vector2i(8, 8)
	world.own_world_3d = true
	world.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	world.add_child(_camera())
	stage.add_child(world)
	return world


## Puts a whole scene in a world, which needs only one run's attractors.
func _place(copy: Node, scene: Node, path: String, world: Node) -> Node:
	if world.get_child_count() > 1:
		for node: Node in scene.find_children("*", "GPUParticlesAttractor3D"):
			node.free()
	world.add_child(scene)
	var emitter: Node = scene.get_node(path)
	var needed: Array[Node] = [emitter]
	while _is_sub_emitter(needed.back()):
		needed.append(needed.back().get_parent())
	for node: Node in scene.find_children("*", "", true, false):
		if "emitting" in node:
			node.emitting = false
	if emitter is CPUParticles2D:
		copy.transform = emitter.transform
		emitter.add_sibling(copy)
		needed[0] = copy
	else:
		copy.free()
	for node: Node in needed:
		_start(node)
	return needed[0]


## Without its children or its transform.
func _copy(original: Node) -> Node:
	var copy: Node = _new_canvas_emitter() if original is CPUParticles2D else null
	copy = copy if copy else ClassDB.instantiate(original.get_class())
	for property: Dictionary in ClassDB.class_get_property_list(original.get_class(), true):
		var key: String = property.name
		var is_own: bool = key not in ["emitting", "sub_emitter"] and not key.begins_with("draw_pass")
		if property.usage & PROPERTY_USAGE_STORAGE and is_own:
			copy.set(key, original.get(key))
	return copy


## This class does not give out its particles. Their multimesh takes the slot of one that was freed
## just before, with one of the serial numbers since. Godot logs an error for each wrong one.
func _new_canvas_emitter() -> Node:
	var before: RID = RenderingServer.multimesh_create()
	RenderingServer.free_rid(before)
	var emitter := CPUParticles2D.new()
	for gap: int in range(_serial_gap, 32):
		_multimeshes[emitter] = rid_from_int64(before.get_id() + (gap << 32))
		if RenderingServer.multimesh_get_instance_count(_multimeshes[emitter]) > 0:
			_serial_gap = gap
			break
	return emitter


## With nothing to draw, Godot adds no size to the box, and spends no time on pixels.
func _start(emitter: Node) -> void:
	_next_seed += SEED_GAP
	emitter.use_fixed_seed = true
	emitter.seed = _next_seed
	emitter.visible = true
	if emitter is GPUParticles2D:
		emitter.texture = null
		emitter.trail_enabled = false
		emitter.visibility_rect = Rect2().grow(EVERYWHERE)
	elif emitter is GPUParticles3D:
		emitter.trail_enabled = false
		emitter.draw_passes = 1
		emitter.draw_pass_1 = null
	elif emitter is CPUParticles3D:
		emitter.mesh = null
	if not _is_sub_emitter(emitter):
		emitter.emitting = true


func _is_sub_emitter(emitter: Node) -> bool:
	var parent: Node = emitter.get_parent()
	return "sub_emitter" in parent and parent.get_node_or_null(parent.sub_emitter) == emitter


func _boxes(emitters: Array[Node]) -> Array[Array]:
	var boxes: Array[Array] = []
	for emitter: Node in emitters:
		var points: PackedVector3Array = _points(emitter)
		if points.is_empty():
			continue
		var box := AABB(points[0], Vector3.ZERO)
		for point: Vector3 in points:
			box = box.expand(point)
		var low: Vector3 = box.position
		boxes.append([low.x, low.y, low.z, box.end.x, box.end.y, box.end.z])
	return boxes


## In the world: the particles of the CPU's classes, and two corners of the box of the GPU's.
func _points(emitter: Node) -> PackedVector3Array:
	var points := PackedVector3Array()
	if emitter is GPUParticles3D:
		var box: AABB = emitter.capture_aabb()
		if box != AABB():
			points = [box.position, box.end]
	elif emitter is GPUParticles2D:
		# With no texture a particle is one pixel, which Godot adds on each side.
		var box: Rect2 = emitter.capture_rect().grow(-1.0)
		if box != Rect2():
			points = [Vector3(box.position.x, box.position.y, 0), Vector3(box.end.x, box.end.y, 0)]
	elif emitter is CPUParticles3D:
		var buffer: PackedFloat32Array = RenderingServer.multimesh_get_buffer(emitter.get_base())
		for at: int in range(0, buffer.size(), 20):
			if buffer[at] or buffer[at + 1] or buffer[at + 2]:
				points.append(Vector3(buffer[at + 3], buffer[at + 7], buffer[at + 11]))
	else:
		var buffer: PackedFloat32Array = RenderingServer.multimesh_get_buffer(_multimeshes[emitter])
		for at: int in range(0, buffer.size(), 16):
			if buffer[at] or buffer[at + 1]:
				points.append(Vector3(buffer[at + 3], buffer[at + 7], 0))
		if not emitter.local_coords:
			return points
	return _transform(emitter) * points


func _transform(emitter: Node) -> Transform3D:
	if emitter is Node3D:
		return emitter.global_transform
	var flat: Transform2D = emitter.global_transform
	var axes := Basis(Vector3(flat.x.x, flat.x.y, 0), Vector3(flat.y.x, flat.y.y, 0), Vector3.BACK)
	return Transform3D(axes, Vector3(flat.origin.x, flat.origin.y, 0))
