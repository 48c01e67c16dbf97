## Draws copies of ../torch.json with Godot's own particles.
## After "--" come "gpu" or "cpu", and how many there are.
extends "timed.gd"

const WARM_UP := 70
const PARTICLES := 30
const MIDDLE := Vector2(640, 360)


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var texture := dot()
	var material := ParticleProcessMaterial.new()
	material.direction = Vector3.DOWN
	material.gravity = Vector3(0, 98, 0)
	material.spread = 45
	material.initial_velocity = Vector2(100, 200)
	for _index: int in arguments[1].to_int():
		var on_gpu := GPUParticles2D.new()
		on_gpu.amount = PARTICLES
		on_gpu.fixed_fps = 60
		on_gpu.texture = texture
		on_gpu.process_material = material
		var torch: Node2D = on_gpu
		if arguments[0] == "cpu":
			var on_cpu := CPUParticles2D.new()
			on_cpu.convert_from_particles(on_gpu)
			on_gpu.free()
			torch = on_cpu
		torch.position = MIDDLE
		root.add_child(torch)

	await measure(WARM_UP)


func dot() -> ImageTexture:
	var image := Image.create_empty(8, 8, false, Image.FORMAT_RGBA8)
	for y: int in 8:
		for x: int in 8:
			var alpha := maxf(1.0 - Vector2(x - 3.5, y - 3.5).length() / 4.0, 0.0)
			image.set_pixel(x, y, Color(Color.WHITE, alpha))
	return ImageTexture.create_from_image(image)
