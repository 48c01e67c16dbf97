// Colours are written in sRGB and blended as linear light.

fn to_linear(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb <= vec3f(0.04045));
}

fn to_srgb(light: vec3f) -> vec3f {
    let curved = 1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055;
    return select(curved, light * 12.92, light <= vec3f(0.0031308));
}

// True where colours are blended as sRGB values, and not as light.
override IS_SRGB: bool = false;
