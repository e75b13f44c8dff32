/* texgraph's C interface: see docs/c.md. cbindgen writes this file from bindings/c/src. */

#ifndef TEXGRAPH_H
#define TEXGRAPH_H

#include <stddef.h>
#include <stdint.h>

// How a function ended.
typedef enum TexgraphStatus {
  // It did what was asked.
  TEXGRAPH_STATUS_OK = 0,
  // The graph or a file has errors, or an edit was refused.
  TEXGRAPH_STATUS_FAILED = 1,
  // An argument is null, malformed or out of range.
  TEXGRAPH_STATUS_BAD_ARGUMENT = 2,
  // The caller's buffer is too small. Nothing was written to it.
  TEXGRAPH_STATUS_TOO_SMALL = 3,
  // The work was cancelled.
  TEXGRAPH_STATUS_CANCELLED = 4,
  // The session is in another call, perhaps the one that asked this resolver.
  TEXGRAPH_STATUS_BUSY = 5,
  // texgraph has a bug. The session can only be freed.
  TEXGRAPH_STATUS_PANIC = 6,
} TexgraphStatus;

// Where a resolver puts its answer. It lives until the resolver returns.
typedef struct TexgraphAnswer TexgraphAnswer;

// Lets any thread watch a call, and cancel it.
typedef struct TexgraphProgress TexgraphProgress;

// A JSON object, and the texels or files that it refers to as a "buffer".
typedef struct TexgraphReply TexgraphReply;

// A session and its open documents. Any thread may use it, one call at a time.
typedef struct TexgraphSession TexgraphSession;

// Gives a meaning to the keys that are a prefix and a port's name, such as "cm:radius".
typedef struct TexgraphResolver {
  // A JSON object such as `{"prefix": "cm:"}`. It is copied.
  const char *description;
  // Is given each claim as JSON. If it sets no answer, the port keeps its own value. It runs
  // during a call, perhaps on another thread, and must not throw or `longjmp`.
  void (*resolve)(void *context, const char *claim, struct TexgraphAnswer *answer);
  // Is passed to `resolve`, and must outlive the session.
  void *context;
} TexgraphResolver;

// Bytes that go with a call, such as a picture's. They are read only during that call.
typedef struct TexgraphBytes {
  const void *start;
  size_t size;
} TexgraphBytes;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes a progress to pass to a call.
struct TexgraphProgress *texgraph_progress_new(void);

// Stops every call that has this progress, now or later. No file is left half written.
enum TexgraphStatus texgraph_progress_cancel(const struct TexgraphProgress *progress);

// How much of a render or a bake is done, from 0 to 1. For null it is 0.
float texgraph_progress_fraction(const struct TexgraphProgress *progress);

// Frees a progress that no call is using. Null is ignored.
void texgraph_progress_free(struct TexgraphProgress *progress);

// A reply's JSON, which lives as long as the reply. For null it is the empty string.
const char *texgraph_reply_json(const struct TexgraphReply *reply);

// How many bytes one of a reply's buffers has, or 0 if there is no such buffer.
size_t texgraph_reply_size(const struct TexgraphReply *reply, size_t buffer);

// Writes one of a reply's buffers to the caller's memory, which has room for `capacity` bytes.
// An image is laid out straight into it.
enum TexgraphStatus texgraph_reply_copy(const struct TexgraphReply *reply,
                                        size_t buffer,
                                        void *destination,
                                        size_t capacity);

// Frees a reply. Null is ignored.
void texgraph_reply_free(struct TexgraphReply *reply);

// Answers a claim with JSON, such as `{"value": 0.5}`. It is copied.
enum TexgraphStatus texgraph_answer_set(struct TexgraphAnswer *answer, const char *json);

// Starts a session, given its settings as a JSON object. `resolvers` may be null if there are none.
//
// It sets `*session`, to null if it fails. Unless `reply` is null, `*reply` is always set: to the
// failure, or to an empty object.
enum TexgraphStatus texgraph_session_new(const char *settings,
                                         const struct TexgraphResolver *resolvers,
                                         size_t resolver_count,
                                         struct TexgraphSession **session,
                                         struct TexgraphReply **reply);

// Ends a session that is in no call, and closes its documents. Its replies stay valid. Null is
// ignored.
void texgraph_session_free(struct TexgraphSession *session);

// Makes one of the calls in docs/json.md, such as "render", given its arguments as a JSON object.
//
// `buffers` may be null if there are none, and so may `progress`. Unless `reply` is null, `*reply`
// is always set: to the call's reply, or to a failure with a "message" and "diagnostics".
enum TexgraphStatus texgraph_call(struct TexgraphSession *session,
                                  const char *name,
                                  const char *arguments,
                                  const struct TexgraphBytes *buffers,
                                  size_t buffer_count,
                                  const struct TexgraphProgress *progress,
                                  struct TexgraphReply **reply);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TEXGRAPH_H */
