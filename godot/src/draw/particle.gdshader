// One shader for all of a scene's layers. resources.rs puts its type, its render mode and its defines before it.
// It follows shade.wgsl and surface.wgsl in the viewer.

#ifdef REPEATS
uniform sampler2D picture : filter_linear_mipmap, repeat_enable;
#else
uniform sampler2D picture : filter_linear_mipmap, repeat_disable;
#endif
uniform vec2 grid = vec2(1.0);
uniform float frames = 1.0;
// How each texture repeats, and how many repeats a second it moves.
uniform vec4 mapping;
uniform vec4 mask_mapping;
uniform vec4 noise_mapping;
uniform float rim;
uniform float soft;
uniform float edge;
uniform float softness;
uniform vec3 edge_light;
#ifdef HAS_MASK
uniform sampler2D mask : filter_linear_mipmap, repeat_enable;
#endif
#ifdef HAS_DISSOLVE
uniform sampler2D noise : filter_linear_mipmap, repeat_enable;
#endif
#ifdef HAS_RAMP
uniform vec4 ramp[32];
#endif
#ifdef IS_SOFT
uniform sampler2D scene_depth : hint_depth_texture, filter_nearest, repeat_disable;
#endif

varying vec4 tint;
// The seconds of scrolling, and the dissolve's amount.
varying vec2 course;
// The flipbook's frame with the share of the next, and the particle's part of the noise or its mip level.
// It is not `flat`, which takes a slow path on Mesa, so it is rounded where it is read.
varying vec2 choice;
#ifdef IS_ROUNDED
varying vec3 outward;
#endif

// From sRGB values to what this renderer takes.
vec3 working(vec3 color) {
#ifdef IS_LINEAR
	return mix(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, lessThan(color, vec3(0.04045)));
#else
	return color;
#endif
}

// Of a premultiplied texel, as it looks over black.
float brightness(vec4 texel) {
	return dot(texel.rgb, vec3(0.2126, 0.7152, 0.0722));
}

// Keeps filtering from reaching past the edge of a card's texture, or of its frame.
vec2 within(vec2 uv, vec2 texels, vec2 per_pixel) {
	vec2 margin = min(max(0.5 / texels, per_pixel), vec2(0.5));
	return clamp(uv, margin, 1.0 - margin);
}

vec2 mapped(vec2 uv, vec4 by, float seconds, vec2 texels, vec2 per_pixel) {
	vec2 place = uv * by.xy - by.zw * seconds;
#ifndef IS_MESH
	place = mix(place, within(uv, texels, per_pixel), equal(abs(by.xy - 1.0) + abs(by.zw), vec2(0.0)));
#endif
	return mix(place, vec2(0.5), equal(by.xy, vec2(0.0)));
}

vec2 in_frame(vec2 uv, float frame) {
	float row = floor((frame + 0.5) / grid.x);
	return (vec2(frame - row * grid.x, row) + uv) / grid;
}

void vertex() {
#ifdef IS_INSTANCED
	tint = COLOR;
	vec4 custom = INSTANCE_CUSTOM;
#else
	tint = CUSTOM0;
	vec4 custom = CUSTOM1;
#endif
#ifdef HAS_OWN_MIP
	choice = custom.zx;
#else
	course = custom.xy;
	choice = custom.zw;
#endif
#if defined(IS_ROUNDED) && defined(IS_INSTANCED)
	vec2 side = VERTEX.xy * 1.3;
	outward = normalize(MODELVIEW_MATRIX[0].xyz) * side.x + normalize(MODELVIEW_MATRIX[1].xyz) * side.y + vec3(0.0, 0.0, 0.39);
#elif defined(IS_ROUNDED)
	outward = mat3(MODELVIEW_MATRIX) * NORMAL;
#endif
}

void fragment() {
	vec2 texels = vec2(textureSize(picture, 0));
	vec2 per_pixel = fwidth(UV);
	// With under four texels a side, a mip level would show a card as a square.
	vec2 cell = texels / grid;
#ifdef HAS_OWN_MIP
	float mip = round(choice.y);
#else
	float footprint = max(length(dFdx(UV) * cell), length(dFdy(UV) * cell));
	float mip = max(min(log2(max(footprint, 1.0)), floor(log2(min(cell.x, cell.y))) - 2.0), 0.0);
#endif
#if defined(HAS_FLIPBOOK)
	float frame = floor(choice.x + 0.005);
	vec2 inner = within(UV, cell / exp2(ceil(mip)), vec2(0.0));
	vec4 texel = textureLod(picture, in_frame(inner, frame), mip);
#ifdef BLENDS_FRAMES
	texel = mix(texel, textureLod(picture, in_frame(inner, mod(frame + 1.0, frames)), mip), choice.x - frame);
#endif
#elif defined(REPEATS)
	vec4 texel = texture(picture, mapped(UV, mapping, course.x, texels, per_pixel));
#else
	vec4 texel = textureLod(picture, UV, mip);
#endif
#ifdef HAS_RAMP
	float place = clamp(brightness(texel), 0.0, 1.0) * 30.999;
	vec4 painted = mix(ramp[int(place)], ramp[int(place) + 1], fract(place));
	texel = vec4(painted.rgb, 1.0) * painted.a * texel.a;
#endif

	// Godot fogs and lights `color`. It then counts by `weight`, and hides what is behind it by `cover`.
#if defined(IS_WHITE)
	float weight = texel.a;
	vec3 color = tint.rgb;
#elif defined(HAS_PREMULTIPLIED_TEXTURE)
	float weight = max(texel.a, max(texel.r, max(texel.g, texel.b)));
	vec3 color = tint.rgb * working(texel.rgb) / max(weight, 1e-4);
#else
	float weight = texel.a;
	vec3 color = tint.rgb * working(texel.rgb / max(weight, 1e-4));
#endif
	float cover = tint.a * texel.a;
	float left = 1.0;
#ifdef HAS_MASK
	left *= brightness(texture(mask, mapped(UV, mask_mapping, course.x, vec2(textureSize(mask, 0)), per_pixel)));
#endif
#ifdef HAS_DISSOLVE
	vec2 part = fract(round(choice.y) * vec2(0.7548777, 0.5698403));
	float level = brightness(texture(noise, UV * noise_mapping.xy - noise_mapping.zw * course.x + part));
	float fade = max(max(softness, fwidth(level)), 1e-3);
	float lead = max(edge, fade);
	float height = level + lead - course.y * (1.0 + lead);
	float glow = edge > 0.0 ? clamp(1.0 - height / edge, 0.0, 1.0) : 0.0;
#ifdef IGNORES_ALPHA
	color = mix(color, edge_light * tint.a, glow);
#else
	color = mix(color, edge_light, glow);
#endif
	left *= clamp(height / fade, 0.0, 1.0);
#endif
#ifdef HAS_RIM
	left *= pow(max(1.0 - abs(dot(normalize(NORMAL), VIEW)), 1e-4), rim);
#endif
#ifdef IS_SOFT
	float depth = textureLod(scene_depth, SCREEN_UV, 0.0).r;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	depth = depth * 2.0 - 1.0;
#endif
	vec4 behind = INV_PROJECTION_MATRIX * vec4(SCREEN_UV * 2.0 - 1.0, depth, 1.0);
	left *= clamp((VERTEX.z - behind.z / behind.w) / soft, 0.0, 1.0);
	left *= PROJECTION_MATRIX[3][3] == 0.0 ? clamp(-VERTEX.z / soft, 0.0, 1.0) : 1.0;
#endif
	cover *= left;
#ifdef IGNORES_ALPHA
	weight *= left;
#else
	weight = cover;
#endif
#ifdef LIFTS_FAINT
	// Blending sRGB values makes faint light too dim, and faint shade too dark. This goes half way toward what one particle
	// would look like in linear light. All the way, a crowd of them would be far too bright.
#if defined(ADDS) || defined(IGNORES_ALPHA)
	weight = pow(weight, 0.7);
#else
	weight = pow(weight, mix(1.3, 0.7, min(max(color.r, max(color.g, color.b)), 1.0)));
	cover = weight;
#endif
#endif

#if defined(MULTIPLIES)
	color = mix(vec3(1.0), color, weight);
	cover = 1.0;
#elif defined(SCREENS)
	// Godot has no such mode. This is the same for greys.
	color = min(color, vec3(1.0));
	cover = weight * max(color.r, max(color.g, color.b));
#elif defined(ADDS)
	cover = weight;
#endif

#if defined(IS_2D) && defined(WEIGHS_ITSELF)
	COLOR = vec4(color * weight, cover);
#elif defined(IS_2D)
	COLOR = vec4(color, cover);
#else
	ALBEDO = color;
#ifndef IS_OPAQUE
	ALPHA = cover;
#endif
#if defined(WEIGHS_ITSELF) && defined(IS_LINEAR)
	PREMUL_ALPHA_FACTOR = weight;
#elif defined(WEIGHS_ITSELF)
	// The Compatibility renderer of 4.6 cannot compile a shader that sets that.
	ALBEDO *= weight;
#endif
#ifdef IS_ROUNDED
	NORMAL = normalize(outward);
	BACKLIGHT = vec3(0.4);
#endif
#endif
}
