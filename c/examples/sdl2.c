// Draws a scene with SDL2. A click fires an effect, which every viewer of the scene sees.
//
//   sdl2 [URL [TOKEN]]
//
// With no URL, or an empty one, the scene is local.

#include <SDL.h>
#include <stdio.h>
#include <stdlib.h>

#include "sparkcast.h"

enum { WIDTH = 640, HEIGHT = 400, PIXELS_PER_UNIT = 40, MAX_TEXTURES = 256 };

typedef struct {
    uint32_t id;
    SDL_Texture *texture;
} Upload;

static Upload uploads[MAX_TEXTURES];

static void check(SparkcastStatus status) {
    if (status != SPARKCAST_STATUS_OK) {
        fprintf(stderr, "sparkcast: %s\n", sparkcast_error());
        exit(EXIT_FAILURE);
    }
}

// The one with an id, or with 0 a free one.
static Upload *find_upload(uint32_t id) {
    for (Upload *it = uploads; it < uploads + MAX_TEXTURES; it++) {
        if (it->id == id) return it;
    }
    return NULL;
}

static SDL_Texture *texture_of(SparkcastScene *scene, SDL_Renderer *renderer, uint32_t id) {
    Upload *upload = find_upload(id);
    if (!upload && (upload = find_upload(0))) {
        SparkcastTexture it;
        check(sparkcast_texture(scene, id, &it));
        int width = (int)it.width, height = (int)it.height;
        *upload = (Upload){id, SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, width, height)};
        SDL_UpdateTexture(upload->texture, NULL, it.pixels, 4 * width);
        SDL_SetTextureScaleMode(upload->texture, SDL_ScaleModeLinear);
    }
    return upload ? upload->texture : NULL;
}

static SDL_BlendMode blend_mode(SparkcastBlend blend) {
    SDL_BlendFactor source = blend == SPARKCAST_BLEND_MULTIPLY ? SDL_BLENDFACTOR_DST_COLOR : SDL_BLENDFACTOR_ONE;
    SDL_BlendFactor behind =
        blend == SPARKCAST_BLEND_SCREEN ? SDL_BLENDFACTOR_ONE_MINUS_SRC_COLOR : SDL_BLENDFACTOR_ONE_MINUS_SRC_ALPHA;
    return SDL_ComposeCustomBlendMode(source, behind, SDL_BLENDOPERATION_ADD, SDL_BLENDFACTOR_ZERO, SDL_BLENDFACTOR_ONE,
                                      SDL_BLENDOPERATION_ADD);
}

static Uint8 byte_of(float channel) {
    return (Uint8)(SDL_clamp(channel, 0.0f, 1.0f) * 255.0f + 0.5f);
}

// SDL2 has no shaders and repeats no texture, so this leaves out masks, ramps, dissolves and tiling.
static void draw(SparkcastScene *scene, SDL_Renderer *renderer, float down) {
    SparkcastCamera camera = {.height = (double)HEIGHT / PIXELS_PER_UNIT, .pixels = {WIDTH, HEIGHT}};
    const SparkcastBatch *batches;
    size_t count;
    check(sparkcast_draw(scene, &camera, &batches, &count));
    for (const SparkcastBatch *batch = batches; batch < batches + count; batch++) {
        SDL_Vertex *vertices = calloc(batch->vertex_count, sizeof *vertices);
        if (!vertices) continue;
        for (size_t index = 0; index < batch->vertex_count; index++) {
            const SparkcastVertex *it = &batch->vertices[index];
            vertices[index] = (SDL_Vertex){
                {WIDTH / 2.0f + it->position[0] * PIXELS_PER_UNIT, HEIGHT / 2.0f + it->position[1] * PIXELS_PER_UNIT * down},
                {byte_of(it->color[0]), byte_of(it->color[1]), byte_of(it->color[2]), byte_of(it->color[3])},
                {SDL_clamp(it->uv[0], 0.0f, 1.0f), SDL_clamp(it->uv[1], 0.0f, 1.0f)},
            };
        }
        SDL_Texture *texture = texture_of(scene, renderer, batch->texture);
        SDL_SetTextureBlendMode(texture, blend_mode(batch->blend));
        SDL_RenderGeometry(renderer, texture, vertices, (int)batch->vertex_count, (const int *)batch->indices,
                           (int)batch->index_count);
        free(vertices);
    }
}

static void fire(SparkcastScene *scene, int x, int y, float down) {
    char command[200];
    snprintf(command, sizeof command,
             "{\"type\": \"spawn\", \"effect\": \"fountain\", \"position\": [%g, %g], \"schedule\": {\"lifetime\": 5}}",
             (x - WIDTH / 2.0) / PIXELS_PER_UNIT, (y - HEIGHT / 2.0) / PIXELS_PER_UNIT * down);
    check(sparkcast_send(scene, command, NULL));
}

static void hear(SparkcastScene *scene) {
    SparkcastEvent event;
    for (check(sparkcast_poll(scene, &event)); event.kind != SPARKCAST_EVENT_KIND_NONE; check(sparkcast_poll(scene, &event))) {
        Upload *released = event.kind == SPARKCAST_EVENT_KIND_TEXTURE_RELEASED ? find_upload(event.texture) : NULL;
        if (released) {
            SDL_DestroyTexture(released->texture);
            *released = (Upload){0};
        } else if (event.kind == SPARKCAST_EVENT_KIND_REFUSED || event.kind == SPARKCAST_EVENT_KIND_DISCONNECTED) {
            fprintf(stderr, "sparkcast: %s\n", event.text);
        }
    }
}

int main(int argc, char **argv) {
    SparkcastScene *scene;
    check(argc > 1 && *argv[1] ? sparkcast_connect(argv[1], argc > 2 ? argv[2] : NULL, &scene) : sparkcast_local(&scene));

    SDL_Init(SDL_INIT_VIDEO);
    SDL_Window *window = SDL_CreateWindow("Sparkcast", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, WIDTH, HEIGHT, 0);
    SDL_Renderer *renderer = SDL_CreateRenderer(window, -1, SDL_RENDERER_ACCELERATED | SDL_RENDERER_PRESENTVSYNC);
    if (!renderer) {
        fprintf(stderr, "SDL: %s\n", SDL_GetError());
        return EXIT_FAILURE;
    }

    Uint64 last = SDL_GetTicks64();
    for (bool is_open = true; is_open;) {
        Uint64 now = SDL_GetTicks64();
        SparkcastState state;
        check(sparkcast_update(scene, (double)(now - last) / 1000.0, &state));
        last = now;
        hear(scene);

        float down = state.y_down ? 1.0f : -1.0f;
        for (SDL_Event event; SDL_PollEvent(&event);) {
            if (event.type == SDL_QUIT) is_open = false;
            if (event.type == SDL_MOUSEBUTTONDOWN) fire(scene, event.button.x, event.button.y, down);
        }
        SDL_RenderClear(renderer);
        draw(scene, renderer, down);
        SDL_RenderPresent(renderer);
    }

    sparkcast_close(scene);
    SDL_Quit();
    return EXIT_SUCCESS;
}
