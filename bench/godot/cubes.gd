## Draws ../cubes.json with Godot's own particles, under one sun with no shadows.
## After "--" comes "gpu" or "cpu".
extends "timed.gd"

const WARM_UP := 130
const CUBES := 10000


func _initialize() -> void:
	var motion := ParticleProcessMaterial.new()
	motion.emission_shape = ParticleProcessMaterial.EMISSION_SHAPE_SPHERE
	motion.emission_sphere_radius = 150
	motion.spread = 180
	motion.gravity = Vector3.ZERO
	motion.initial_velocity = Vector2(50, 100)
	motion.angle = Vector2(0, 360)
	motion.angular_velocity = Vector2(90, 90)
	motion.particle_flag_rotate_y = true
	# The same lighting as ours: no highlights, and worked out at the corners.
	var material := StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_PER_VERTEX
	material.specular_mode = BaseMaterial3D.SPECULAR_DISABLED
	var cube := BoxMesh.new()
	cube.size = Vector3(8, 8, 8)
	cube.material = material

	var on_gpu := GPUParticles3D.new()
	on_gpu.amount = CUBES
	on_gpu.lifetime = 2
	on_gpu.fixed_fps = 60
	on_gpu.visibility_aabb = AABB(Vector3.ONE * -400, Vector3.ONE * 800)
	on_gpu.process_material = motion
	on_gpu.draw_pass_1 = cube
	var cubes: Node3D = on_gpu
	if OS.get_cmdline_user_args()[0] == "cpu":
		var on_cpu := CPUParticles3D.new()
		on_cpu.convert_from_particles(on_gpu)
		on_gpu.free()
		cubes = on_cpu
	root.add_child(cubes)

	var camera := Camera3D.new()
	camera.set_orthogonal(720, 1, 1000)
	# From above, so that each cube shows three faces, as ours do.
	camera.look_at_from_position(Vector3(0, 250, 433), Vector3.ZERO)
	root.add_child(camera)
	root.add_child(DirectionalLight3D.new())
	await measure(WARM_UP)
