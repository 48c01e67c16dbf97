/* Sparkcast's C library. docs/c.md is its guide. This file is generated from the Rust in c/src. */

#ifndef SPARKCAST_H
#define SPARKCAST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What a call gives. After any but the first, `sparkcast_error` says why.
enum SparkcastStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  SPARKCAST_STATUS_OK = 0,
  // An argument is wrong. Nothing has changed.
  SPARKCAST_STATUS_BAD_INPUT = 1,
  // A fault in the library. The scene can only be closed.
  SPARKCAST_STATUS_BROKEN = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SparkcastStatus SparkcastStatus;
#else
typedef int32_t SparkcastStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an event tells.
enum SparkcastEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // There are no more for now.
  SPARKCAST_EVENT_KIND_NONE = 0,
  // It has joined, or joined again. Spawn tied emitters now.
  SPARKCAST_EVENT_KIND_CONNECTED = 1,
  // It is not connected, and keeps trying. `text` says why.
  SPARKCAST_EVENT_KIND_DISCONNECTED = 2,
  // The command `request` takes effect on `tick`. `text` is the id of what it was about.
  SPARKCAST_EVENT_KIND_ACCEPTED = 3,
  // The command or the checksum `request` was refused. `text` says why.
  SPARKCAST_EVENT_KIND_REFUSED = 4,
  // The link failed. The command `request` may have been applied, and will not be sent again.
  SPARKCAST_EVENT_KIND_UNANSWERED = 5,
  // A particle of the emitter `text` died at `position`, on `tick`.
  SPARKCAST_EVENT_KIND_DIED = 6,
  // Likewise, it hit a solid.
  SPARKCAST_EVENT_KIND_COLLIDED = 7,
  // Events were lost, since the link was down for long or nothing polled them.
  SPARKCAST_EVENT_KIND_MISSED = 8,
  // `text` is the checksum at `tick`, which `request` asked for.
  SPARKCAST_EVENT_KIND_CHECKSUM = 9,
  // The particles passed the server's audit at `tick`.
  SPARKCAST_EVENT_KIND_IN_SYNC = 10,
  // They failed it, and are fetched anew.
  SPARKCAST_EVENT_KIND_DESYNC = 11,
  // All that is being preloaded is ready.
  SPARKCAST_EVENT_KIND_PRELOADED = 12,
  // An effect cannot be preloaded. `text` says why.
  SPARKCAST_EVENT_KIND_NOT_PRELOADED = 13,
  // The spawn `request` was sent without prediction. `text` says why.
  SPARKCAST_EVENT_KIND_NOT_PREDICTED = 14,
  // No batch will name `texture` again, so its copy can be freed.
  SPARKCAST_EVENT_KIND_TEXTURE_RELEASED = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SparkcastEventKind SparkcastEventKind;
#else
typedef int32_t SparkcastEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a batch is blended. `c` and `a` are the colour and the alpha of its vertex times its texture, and `d` is what is
// behind it. All colours have been multiplied by their alpha.
enum SparkcastBlend
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // c + d * (1 - a). Particles that add light have it too, with an alpha of 0.
  SPARKCAST_BLEND_OVER = 0,
  // c * d + d * (1 - a)
  SPARKCAST_BLEND_MULTIPLY = 1,
  // c + d * (1 - c)
  SPARKCAST_BLEND_SCREEN = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum SparkcastBlend SparkcastBlend;
#else
typedef int32_t SparkcastBlend;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A scene on a server, or a local one. One thread at a time may use it, and that may be any thread.
typedef struct SparkcastScene SparkcastScene;

// Where the emitters that name an anchor are drawn.
typedef struct {
  double position[3];
  // A quaternion, as x, y, z and w. All zeros is upright.
  double rotation[4];
  // Multiplies all lengths. 0 stands for 1.
  double scale;
  // Whether it jumps there. Otherwise it glides, and leaves a trail.
  bool jumps;
} SparkcastPlacement;

// How a scene stands after an update.
typedef struct {
  // What the particles have been brought to, 60 to a second. It is 0 until the scene's clock is known.
  int64_t tick;
  // Whether it hears every event now. A local scene always does.
  bool is_live;
  // Whether y points down in the scene's positions.
  bool y_down;
} SparkcastState;

// Something that has happened. The fields that its kind does not name are zero or empty.
typedef struct {
  SparkcastEventKind kind;
  uint32_t texture;
  uint64_t request;
  int64_t tick;
  double position[3];
  const char *text;
  // All that is known of it, such as a hit's `solid` and `normal`.
  const char *json;
} SparkcastEvent;

// What a picture is seen from, in the axes of the scene's positions.
typedef struct {
  double position[3];
  // The way that it looks, and about the way to the top of its picture. All zeros looks along -z, with the top of
  // the picture toward the scene's up.
  double forward[3];
  double up[3];
  // Its field from bottom to top, in degrees. With 0 it has no perspective.
  double fov;
  // With no perspective, how many units high its picture is.
  double height;
  // The picture's width and height.
  double pixels[2];
  // What the vertices count from. Far from the world's origin, give `position`, so that floats stay precise.
  double origin[3];
  // Whether colours are to be linear light. Otherwise they are sRGB values.
  bool is_linear;
  // Whether the caller shades lit batches itself. Otherwise their colours have the scene's light in them.
  bool has_own_light;
} SparkcastCamera;

// A triangle's corner.
typedef struct {
  float position[3];
  // From the texture's top left. A tiled or scrolling one repeats beyond 0 and 1.
  float uv[2];
  // Red, green, blue and alpha. The first three have been multiplied by the alpha, and may be over 1.
  float color[4];
} SparkcastVertex;

// What lighting, a mask and a dissolve need of a corner.
typedef struct {
  float normal[3];
  float mask_uv[2];
  float noise_uv[2];
  // How much of it is gone, from 0 to 1.
  float dissolved;
} SparkcastExtra;

// What one draw call draws. Both sides of each triangle show.
typedef struct {
  const SparkcastVertex *vertices;
  // One for each vertex if it is lit or has a mask or a noise, and otherwise NULL.
  const SparkcastExtra *extras;
  size_t vertex_count;
  // Three for each triangle.
  const uint32_t *indices;
  size_t index_count;
  // NULL, or 32 colours of four floats, as sRGB and straight alpha. They take the place of the texture's brightness.
  const float *ramp;
  SparkcastBlend blend;
  // An id for `sparkcast_texture`.
  uint32_t texture;
  // Likewise, or 0. Its brightness multiplies the particle.
  uint32_t mask;
  // Likewise. The particle is gone where its brightness is under `dissolved`.
  uint32_t noise;
  // The share of the noise's range that glows before it goes, and the colour of that glow.
  float edge;
  float edge_color[3];
  // The share of the noise's range over which it fades.
  float softness;
  // The distance over which it is to fade into what is behind it, or 0.
  float soft;
  // Whether it has meshes whose pixels hide what is behind them where their alpha is 1.
  bool writes_depth;
  bool is_lit;
} SparkcastBatch;

// Four bytes a pixel, row by row from the top: sRGB red, green and blue, and alpha. The colours have been multiplied by
// the alpha, in linear light if the camera `is_linear`.
typedef struct {
  uint32_t width;
  uint32_t height;
  const uint8_t *pixels;
} SparkcastTexture;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *sparkcast_version(void);

// Starts connecting to a scene's page, such as "http://localhost:7878/view/arena", and returns at once. `token` may be
// NULL. It reconnects by itself. Give `*scene` to `sparkcast_close` in the end.
SparkcastStatus sparkcast_connect(const char *url, const char *token, SparkcastScene **scene);

// Starts a scene with no server, which knows the gallery. Give `*scene` to `sparkcast_close` in the end.
SparkcastStatus sparkcast_local(SparkcastScene **scene);

// Leaves a scene, and frees it with all that it has lent. Its last commands still go out, if the program goes on. NULL is allowed.
void sparkcast_close(SparkcastScene *scene);

// Gives a local scene a file. Its name's ending says what it is: "spell.json" is the effect "spell", and "rune.png" a
// texture. Add textures, meshes and fonts before the effects that name them.
SparkcastStatus sparkcast_add_file(SparkcastScene *scene, const char *name, const uint8_t *bytes, size_t length);

// Sends a command, as JSON, and returns at once. Its answer is a later event with the number in `*request`. `request`
// may be NULL.
SparkcastStatus sparkcast_send(SparkcastScene *scene, const char *command, uint64_t *request);

// Has it fetch an effect's textures and meshes, and get ready to predict its spawns. `fields` is NULL, or a JSON object
// with the `params` and the `schedule` of those spawns.
SparkcastStatus sparkcast_preload(SparkcastScene *scene, const char *effect, const char *fields);

// Asks for the checksum of all the particles at a tick. It comes as an event once that tick has been shown and can no
// longer change. `request` may be NULL.
SparkcastStatus sparkcast_checksum_at(SparkcastScene *scene, int64_t tick, uint64_t *request);

// Goes on with a new token, without a break if the old one has not yet expired.
SparkcastStatus sparkcast_renew(SparkcastScene *scene, const char *token);

// Places an anchor as of the next update, or with NULL forgets it.
SparkcastStatus sparkcast_set_anchor(SparkcastScene *scene, const char *name, const SparkcastPlacement *placement);

// Takes in what has arrived, and brings the particles to the present. Call it on every frame. `seconds` moves a local
// scene's clock, and a server keeps its own. It never waits for the network. `state` may be NULL.
SparkcastStatus sparkcast_update(SparkcastScene *scene, double seconds, SparkcastState *state);

// Takes the oldest event into `*event`. With none left its kind is `SPARKCAST_EVENT_KIND_NONE`. Its text is lent until the
// next poll.
SparkcastStatus sparkcast_poll(SparkcastScene *scene,
                               SparkcastEvent *event);

// Works out the triangles that a camera sees as of the last update. Draw the `*count` batches at `*batches` in order.
// They are lent until the next draw.
SparkcastStatus sparkcast_draw(SparkcastScene *scene,
                               const SparkcastCamera *camera,
                               const SparkcastBatch **batches,
                               size_t *count);

// Reads a texture that a batch names. An id stands for the same pixels until an event releases it, so upload each
// once. They are lent until the next update.
SparkcastStatus sparkcast_texture(SparkcastScene *scene, uint32_t id, SparkcastTexture *texture);

// Why this thread's last failed call failed, in UTF-8. It is lent until the next one fails there.
const char *sparkcast_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SPARKCAST_H */
