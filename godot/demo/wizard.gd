## One player. Its name is the multiplayer id of the game that steers it.
extends CharacterBody3D

const SPEED := 5.0
const TURNING := 3.0
const RELOAD_MS := 400
const REACH := Vector3(8.5, 1.0, 5.5)

var hits_taken := 0
var _fired_ms := 0

@onready var bolt: SparkcastEmitter3D = $Bolt


func _enter_tree() -> void:
	# Its emitters and its solid get the same authority, so only that game sends them.
	set_multiplayer_authority(name.to_int())


func _ready() -> void:
	var is_host := get_multiplayer_authority() == 1
	var color := Color("#ff6ad5") if is_host else Color("#4cc9ff")
	position = Vector3(-5.0 if is_host else 5.0, 1.0, 3.0)
	rotation.y = -PI / 2.0 if is_host else PI / 2.0
	var cloth: StandardMaterial3D = ($Robe as MeshInstance3D).material_override
	cloth.albedo_color = color
	bolt.tint = color
	($Trail as SparkcastEmitter3D).params = {"color": color}


func _physics_process(delta: float) -> void:
	if not is_multiplayer_authority():
		return
	rotate_y(Input.get_axis("ui_right", "ui_left") * TURNING * delta)
	velocity = basis.z * Input.get_axis("ui_up", "ui_down") * SPEED
	move_and_slide()
	position = position.clamp(Vector3(-REACH.x, REACH.y, -REACH.z), REACH)
	if Input.is_action_pressed("ui_accept") and Time.get_ticks_msec() > _fired_ms + RELOAD_MS:
		_fired_ms = Time.get_ticks_msec()
		fire.rpc()


## On a server's scene only the authority sends the shot. Without one, each game plays its own.
@rpc("authority", "call_local", "reliable")
func fire() -> void:
	bolt.restart()
