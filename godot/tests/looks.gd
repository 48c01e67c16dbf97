## What a renderer makes of particles, by their pixels. A unit is 20 pixels.
extends "suite.gd"

const MIDDLE := Vector2i(160, 100)

var scene: SparkcastScene
var environment: Environment


func start(is_2d: bool) -> void:
	if is_instance_valid(world):
		world.free()
	scene = open(is_2d, {"pixels_per_unit": 20})
	if is_2d:
		put(Camera2D.new())
		return
	environment = Environment.new()
	var lens := {"projection": Camera3D.PROJECTION_ORTHOGONAL, "size": 10}
	put(Camera3D.new(), lens.merged({"position": Vector3(0, 0, 10), "environment": environment}))


func show(effect: Dictionary, at := Vector3.ZERO) -> void:
	var answer: Dictionary = await scene.send({"type": "spawn", "effect": effect, "position": at})
	expect(answer["ok"], answer)


## The colour so many units right of the middle and above it.
func at(image: Image, right := 0.0, up := 0.0) -> Color:
	return image.get_pixelv(MIDDLE + Vector2i(Vector2(right, -up) * 20))


func like(found: Color, expected: Color, what: Variant = "", within := 0.04) -> void:
	var off := Vector3(found.r - expected.r, found.g - expected.g, found.b - expected.b).abs()
	expect(off[off.max_axis_index()] < within, "%s: %s is not %s" % [what, found, expected])


func wall(place: Vector3, color: Color) -> void:
	var material := StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.albedo_color = color
	var quad := QuadMesh.new()
	quad.size = Vector2(4, 4)
	put(MeshInstance3D.new(), {"mesh": quad, "material_override": material, "position": place})


## Red and green above, blue and white below.
func add_quarters() -> void:
	var image := Image.create_empty(16, 16, false, Image.FORMAT_RGBA8)
	var colors := [Color.RED, Color.GREEN, Color.BLUE, Color.WHITE]
	for index in 4:
		image.fill_rect(Rect2i(index % 2 * 8, (index >> 1) * 8, 8, 8), colors[index])
	scene.add_file("quarters.png", image.save_png_to_buffer())


func test_a_card_is_upright_and_has_its_colours() -> void:
	for is_2d in [false, true]:
		start(is_2d)
		add_quarters()
		await show(dot({"size": 4, "texture": "quarters"}), Vector3(3, 1, 0))
		await show(dot({"size": 2, "color": "#804020"}), Vector3(-3, 0, 0))
		var book := {"columns": 2, "rows": 2, "fps": 0}
		await show(dot({"size": 2, "texture": "quarters", "flipbook": book}), Vector3(-6, 0, 0))
		var image := await picture()
		like(at(image, 2, 2), Color.RED, is_2d)
		like(at(image, 4, 2), Color.GREEN, is_2d)
		like(at(image, 2, 0), Color.BLUE, is_2d)
		like(at(image, 0, 0), Color.BLACK, is_2d)
		like(at(image, -3), Color("#804020"), is_2d)
		like(at(image, -5.2, -0.8), Color.RED, is_2d)


func test_each_blend_acts_on_what_is_behind() -> void:
	var expected := {
		"alpha": Color.GREEN,
		"add": Color.WHITE,
		"add_color": Color.WHITE,
		"multiply": Color.BLACK,
		"premultiplied": Color.GREEN,
	}
	for is_2d in [false, true]:
		start(is_2d)
		await show(dot({"size": 14, "color": "magenta"}))
		var modes := expected.keys()
		for index in modes.size():
			await show(dot({"color": "lime", "blend": modes[index]}), Vector3(2 * index - 4, 0, 1))
		await show(dot({"color": "#00ff0000", "blend": "premultiplied"}), Vector3(0, 2, 1))
		await show(dot({"color": "white", "blend": "screen"}), Vector3(2, 2, 1))
		var image := await picture()
		for index in modes.size():
			like(at(image, 2 * index - 4), expected[modes[index]], [is_2d, modes[index]])
		like(at(image, 0, 2), Color.WHITE, [is_2d, "glowing"])
		like(at(image, 2, 2), Color.WHITE, [is_2d, "screen"])


func test_ribbons_meshes_and_surfaces_are_drawn() -> void:
	for is_2d in [false, true]:
		start(is_2d)
		add_quarters()
		var line := [{"type": "line", "from": [-4, 0], "to": [4, 0], "evenly": true}]
		var ribbon := dot(
			{"facing": "ribbon", "color": "cyan"}, {"emit": {"burst": 4}, "init": line}
		)
		await show(ribbon, Vector3(0, 3, 0))
		await show(dot({"mesh": "cone", "size": 2, "color": "yellow"}), Vector3(-6, 0, 0))
		await show(dot({"size": 2, "ramp": ["red", "blue"]}), Vector3(-3, 0, 0))
		await show(dot({"size": 2, "mask": "ring"}))
		await show(dot({"size": 2, "dissolve": {"amount": 1}}), Vector3(3, 0, 0))
		await show(dot({"size": 2, "texture": "quarters", "tiling": 2}), Vector3(6, 0, 0))
		var image := await picture()
		like(at(image, 1, 3), Color.CYAN, [is_2d, "ribbon"])
		like(at(image, -6.6, -0.8), Color.YELLOW, [is_2d, "a cone's foot"])
		like(at(image, -6.6, 0.8), Color.BLACK, [is_2d, "beside its tip"])
		like(at(image, -3), Color.BLUE, [is_2d, "ramp"])
		like(at(image, 0), Color.BLACK, [is_2d, "a mask's hole"])
		expect(at(image, 0.8).r > 0.6, [is_2d, "a mask's ring"])
		like(at(image, 3), Color.BLACK, [is_2d, "dissolved"])
		like(at(image, 6.25, -0.25), Color.RED, [is_2d, "tiled"], 0.15)


func test_a_wall_hides_what_is_behind_it_and_softens_what_is_near() -> void:
	start(false)
	wall(Vector3(2, 0, 1), Color.BLUE)
	await show(dot({"size": 2}))
	await show(dot({"color": "red", "soft": 1}), Vector3(3, 1, 1.02))
	await show(dot({"color": "red", "soft": 1}), Vector3(3, -1, 3))
	var image := await picture()
	like(at(image, -0.5), Color.WHITE)
	like(at(image, 0.5), Color.BLUE)
	like(at(image, 3, 1), Color.BLUE, "near", 0.2)
	like(at(image, 3, -1), Color.RED, "far")


func test_godots_light_shades_what_is_lit() -> void:
	start(false)
	put(DirectionalLight3D.new(), {"light_color": Color.GREEN})
	await show(dot({"lit": true, "size": 2}), Vector3(-3, 0, 0))
	await show(dot({"lit": true, "mesh": "cube", "size": 2}))
	await show(dot({"size": 2}), Vector3(3, 0, 0))
	var image := await picture()
	like(at(image, -3), Color.GREEN, "card", 0.1)
	like(at(image, 0), Color.GREEN, "mesh", 0.1)
	like(at(image, 3), Color.WHITE, "unlit")
	start(true)
	put(CanvasModulate.new(), {"color": Color.GREEN})
	await show(dot({"lit": true, "size": 2}))
	await show(dot({"size": 2}), Vector3(3, 0, 0))
	image = await picture()
	like(at(image, 0), Color.GREEN, "in 2D")
	like(at(image, 3), Color.WHITE, "unlit in 2D")


func test_godots_fog_and_glow_act_on_particles() -> void:
	start(false)
	await show(dot({"size": 2, "color": "red", "brightness": 8, "blend": "add"}))
	var plain := await picture()
	environment.glow_enabled = true
	environment.glow_intensity = 2
	expect(at(await picture(), 1.3).r > at(plain, 1.3).r + 0.05, "it glows beyond its edge")
	start(false)
	await show(dot({"size": 2, "color": "red"}))
	environment.fog_enabled = true
	environment.fog_density = 1
	environment.fog_light_color = Color.BLUE
	environment.fog_sky_affect = 0
	like(at(await picture()), Color.BLUE, "fog")


func test_an_artists_material_takes_a_layer() -> void:
	for is_2d in [false, true]:
		start(is_2d)
		var shader := Shader.new()
		var kind := "canvas_item" if is_2d else "spatial"
		var paint := "COLOR.rgb" if is_2d else "ALBEDO"
		shader.code = (
			"shader_type %s; render_mode unshaded; uniform float red; varying vec3 own;" % kind
			+ "void vertex() { own = vec3(red, COLOR.g, step(0.5, INSTANCE_CUSTOM.y)); }"
			+ "void fragment() { %s = own; }" % paint
		)
		var materials := [0.0, 1.0].map(
			func(red):
				var material := ShaderMaterial.new()
				material.shader = shader
				material.set_shader_parameter("red", red)
				return material
		)
		scene.materials["dot"] = materials[0]
		add_effect(scene, "dot", dot({"size": 2}, {"life": 1}))
		var emitter = put(SparkcastEmitter2D.new() if is_2d else SparkcastEmitter3D.new())
		emitter.effect = "dot"
		emitter.materials["dot"] = materials[1]
		scene.spawn("dot", Vector3(3, 0, 0))
		await show(dot({"size": 2}, {"name": "other"}), Vector3(-3, 0, 0))
		var image := await picture()
		like(at(image, 3), Color.GREEN, [is_2d, "the scene's"])
		like(at(image, 0), Color.YELLOW, [is_2d, "the emitter's"])
		like(at(image, -3), Color.WHITE, [is_2d, "another layer"])
		await frames(30)
		like(at(await picture(), 3), Color.CYAN, [is_2d, "past half its life"])


func test_in_2d_a_scene_has_its_place_in_the_tree() -> void:
	start(true)
	world.position = Vector2(40, 0)
	world.get_child(1).position = Vector2(-40, 0)
	var cover := {"color": Color.BLUE, "position": Vector2(-40, -50), "size": Vector2(99, 99)}
	var rect: ColorRect = put(ColorRect.new(), cover)
	await show(dot({"size": 2}))
	var image := await picture()
	like(at(image, -0.5), Color.WHITE)
	like(at(image, 0.5), Color.BLUE, "under a later item")
	world.move_child(rect, 0)
	world.modulate = Color.RED
	like(at(await picture(), 0.5), Color.RED, "over an earlier one")
	world.hide()
	like(at(await picture(), 0.5), Color.BLACK, "hidden")


func test_each_camera_of_a_split_screen_is_faced() -> void:
	start(false)
	var side: SubViewport = put(SubViewport.new(), {"size": Vector2i(320, 200)})
	side.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	var camera: Camera3D = put(Camera3D.new(), {"cull_mask": 2}, side)
	camera.look_at_from_position(Vector3(34, 0, 0), Vector3(30, 0, 0))
	scene.add_camera(camera, 2)
	await show(dot({"size": 2}), Vector3(30, 0, 0))
	like(at(await picture(side), 0.5), Color.WHITE)
	scene.remove_camera(camera)
	like(at(await picture(side), 0.5), Color.BLACK)


func test_every_effect_of_the_gallery_shows() -> void:
	start(options["gallery_in_2d"])
	scene.max_particles = 3000
	put(DirectionalLight3D.new())
	for effect in options["gallery"]:
		scene.spawn(
			effect, null, {"seed": 1, "schedule": {"prewarm": 0.2}, "target": Vector3.RIGHT}
		)
		var shows := false
		for _attempt in 10:
			if not shows:
				var image := await picture()
				image.convert(Image.FORMAT_RGB8)
				shows = image.get_data().count(0) < image.get_data_size()
		expect(shows, effect)
		await scene.send({"type": "stop", "labels": {}, "particles": "clear"})
