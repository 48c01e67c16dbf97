## A duel for two. The first game that starts is the host, and the second joins it.
## After "--" come --url=, --token=, --address= and --port=, all optional.
extends Node3D

const Wizard := preload("wizard.gd")

var _options: Dictionary[String, String] = {"address": "127.0.0.1", "port": "7879"}

@onready var sparks: SparkcastScene = $Sparks
@onready var wizards: Node3D = $Wizards
@onready var status: Label = $Status


func _ready() -> void:
	for argument: String in OS.get_cmdline_user_args():
		_options[argument.get_slice("=", 0).trim_prefix("--")] = argument.substr(
			argument.find("=") + 1
		)
	sparks.url = _options.get("url", "")
	sparks.token = _options.get("token", "")
	sparks.hit.connect(_on_hit)
	# A preloaded shot is predicted, so it leaves the staff at once.
	sparks.preload([{"effect": "bolt", "schedule": {"cycles": 1}}])
	_meet()


func _process(_delta: float) -> void:
	var lines: PackedStringArray = ["Arrows to walk, space to fire."]
	for wizard: Wizard in wizards.get_children():
		var is_own := wizard.name.to_int() == multiplayer.get_unique_id()
		lines.append("Hits on %s: %d" % ["you" if is_own else "the other", wizard.hits_taken])
	if not sparks.is_live():
		lines.append("Connecting to Sparkcast…")
	status.text = "\n".join(lines)


func _meet() -> void:
	var peer := ENetMultiplayerPeer.new()
	peer.set_bind_ip(_options["address"])
	# Godot would report the port that the host has as an error.
	Engine.print_error_messages = false
	var is_host := peer.create_server(_options["port"].to_int(), 1) == OK
	Engine.print_error_messages = true
	if not is_host:
		peer.create_client(_options["address"], _options["port"].to_int())
	multiplayer.multiplayer_peer = peer
	multiplayer.server_disconnected.connect(get_tree().quit)
	if is_host:
		multiplayer.peer_connected.connect(_add_wizard)
		multiplayer.peer_disconnected.connect(_remove_wizard)
		_add_wizard(1)


func _add_wizard(id: int) -> void:
	var wizard: Wizard = (load("res://wizard.tscn") as PackedScene).instantiate()
	wizard.name = str(id)
	wizards.add_child(wizard)


func _remove_wizard(id: int) -> void:
	wizards.get_node(str(id)).queue_free()


## Both games hear of the same hits. Each counts those on its own wizard.
func _on_hit(event: Dictionary) -> void:
	var wizard := event["collider"] as Wizard
	if wizard and wizard.is_multiplayer_authority():
		wizard.hits_taken += 1
