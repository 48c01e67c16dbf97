// Writes the developed light as a picture of its own.
//
// Editors, browsers and desktops blend sRGB values, so alpha is worked out on those. Laid over black,
// the picture is then the one that is drawn on black.

// False where the target does the encoding itself.
override ENCODE_SRGB: bool = true;
// True for files. A compositor mostly wants colours multiplied by their alpha.
override IS_STRAIGHT: bool = false;

@fragment
fn present_fragment(spot: Spot) -> @location(0) vec4f {
    let developed = develop(spot);
    var color = to_srgb(developed.rgb);
    // No colour can be brighter than its alpha, and added light has none of its own.
    let alpha = saturate(max(developed.a, brightest(color)));
    if IS_STRAIGHT {
        color /= max(alpha, 1e-6);
    }
    if !ENCODE_SRGB {
        color = to_linear(color);
    }
    return vec4f(color, alpha);
}
