## A scene whose frames are timed. It prints the median as JSON.
extends SceneTree

const TIMED := 41


func measure(warm_up: int) -> void:
	var times := PackedFloat64Array()
	for _frame: int in warm_up + TIMED:
		var started := Time.get_ticks_usec()
		await RenderingServer.frame_post_draw
		times.append((Time.get_ticks_usec() - started) / 1000.0)
	times = times.slice(warm_up)
	times.sort()
	print(JSON.stringify({"median_ms": times[TIMED >> 1]}))
	quit()
