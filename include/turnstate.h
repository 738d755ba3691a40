/* turnstate: on-device dialogue state tracking and summaries.
 * Generated from src/capi by `make header`. Do not edit.
 *
 * Conventions
 * - A call that can fail returns a status. 0 is success; turnstate_last_error() explains any other.
 * - A call that fails changes nothing, and writes no output.
 * - Every pointer is checked for NULL. Any other pointer must be valid.
 * - Strings are UTF-8 and end in NUL. The library keeps no pointer to them.
 * - Results are JSON. Free each with turnstate_string_free().
 * - Handles may be freed in any order, and every free accepts NULL.
 */

#ifndef TURNSTATE_H
#define TURNSTATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * How a call went. For anything but TURNSTATE_OK, turnstate_last_error() gives the cause.
 */
typedef enum turnstate_status {
  /**
   * It succeeded.
   */
  TURNSTATE_OK = 0,
  /**
   * An argument is NULL, not UTF-8, or otherwise not valid.
   */
  TURNSTATE_INVALID_ARGUMENT = 1,
  /**
   * The input is past a stated limit.
   */
  TURNSTATE_LIMIT_EXCEEDED = 2,
  /**
   * The schema or one of its entity files is not valid.
   */
  TURNSTATE_INVALID_SCHEMA = 3,
  /**
   * A model bundle is missing, damaged or from a newer release.
   */
  TURNSTATE_INVALID_BUNDLE = 4,
  /**
   * ONNX Runtime is missing, too old, or failed to run a graph.
   */
  TURNSTATE_RUNTIME_ERROR = 5,
  /**
   * The device that was asked for cannot be used.
   */
  TURNSTATE_DEVICE_UNAVAILABLE = 6,
  /**
   * A file could not be read.
   */
  TURNSTATE_IO_ERROR = 7,
  /**
   * A bug in this library.
   */
  TURNSTATE_INTERNAL_ERROR = 8,
  /**
   * A snapshot is damaged, from a newer release, or has slots that the schema lacks.
   */
  TURNSTATE_INVALID_SNAPSHOT = 9,
  /**
   * The caller's callback stopped a summary.
   */
  TURNSTATE_CANCELLED = 10,
} turnstate_status;

/**
 * One conversation. It may move between threads. Any number may call the functions that take it
 * as const, but a call that changes it must have it alone.
 */
typedef struct turnstate_conversation turnstate_conversation;

/**
 * The models and a schema. Any number of threads may use one engine at once.
 */
typedef struct turnstate_engine turnstate_engine;

/**
 * Gets the next `size` bytes of a summary, as UTF-8 with no NUL at the end. They are valid until
 * it returns. It returns true to go on, and must not throw or jump.
 */
typedef bool (*turnstate_piece)(const char *text, size_t size, void *context);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The library's version, such as "0.1.0". The string is static.
 */
const char *turnstate_version(void);

/**
 * Frees a string that this library wrote to an output.
 */
void turnstate_string_free(char *string);

/**
 * Starts a conversation. `options_json` is NULL, or an object with any of:
 *
 *   "domains"         the domains to track, if not all
 *   "reference_date"  the day that "tomorrow" counts from, such as "2027-03-01"
 */
enum turnstate_status turnstate_conversation_new(const struct turnstate_engine *engine,
                                                 const char *options_json,
                                                 struct turnstate_conversation **conversation_out);

/**
 * Adds what the assistant said. It is read with the user's next message.
 */
enum turnstate_status turnstate_conversation_assistant(struct turnstate_conversation *conversation,
                                                       const char *message);

/**
 * Adds what the user said, and writes the update. `update_json_out` may be NULL.
 */
enum turnstate_status turnstate_conversation_user(struct turnstate_conversation *conversation,
                                                  const char *message,
                                                  char **update_json_out);

/**
 * Adds a stored message, {"role", "content"}, of any role. Writes the update for a user's
 * message, and the JSON value null for any other. `update_json_out` may be NULL.
 */
enum turnstate_status turnstate_conversation_push(struct turnstate_conversation *conversation,
                                                  const char *message_json,
                                                  char **update_json_out);

/**
 * Writes the belief state, such as {"train":{"day":"friday"}}.
 */
enum turnstate_status turnstate_conversation_state(const struct turnstate_conversation *conversation,
                                                   char **json_out);

/**
 * Writes the messages so far, as a list of {"role", "content"}. A source's "message" counts these.
 */
enum turnstate_status turnstate_conversation_messages(const struct turnstate_conversation *conversation,
                                                      char **json_out);

/**
 * Sets the day that "tomorrow" counts from, such as "2027-03-01", or unsets it if `date` is NULL.
 */
enum turnstate_status turnstate_conversation_set_reference_date(struct turnstate_conversation *conversation,
                                                                const char *date);

/**
 * Adds entries to one of the schema's entities for this conversation alone. `entries` is a JSON
 * list, as in a schema, or CSV.
 */
enum turnstate_status turnstate_conversation_add_entities(struct turnstate_conversation *conversation,
                                                          const char *entity,
                                                          const char *entries);

/**
 * Sets a slot from outside the dialogue, or empties it if `value` is NULL.
 */
enum turnstate_status turnstate_conversation_set(struct turnstate_conversation *conversation,
                                                 const char *domain,
                                                 const char *slot,
                                                 const char *value);

/**
 * Ends a finished task: empties the domain's slots, so that its values do not come back.
 */
enum turnstate_status turnstate_conversation_close(struct turnstate_conversation *conversation,
                                                   const char *domain);

/**
 * Takes back the user's last message and all that came after it, up to 8 times in a row.
 */
enum turnstate_status turnstate_conversation_undo(struct turnstate_conversation *conversation);

/**
 * Writes a copy that goes on by itself.
 */
enum turnstate_status turnstate_conversation_fork(const struct turnstate_conversation *conversation,
                                                  struct turnstate_conversation **conversation_out);

/**
 * Frees a conversation.
 */
void turnstate_conversation_free(struct turnstate_conversation *conversation);

/**
 * Loads an engine. `options_json` is NULL for the defaults, or an object with any of:
 *
 *   "model", "summarizer"  bundle folders, in place of the embedded models
 *   "schema"               the path of a schema file, or the schema itself
 *   "settings"             an object of settings, in place of those in the bundles' manifests
 *   "runtime"              the path of the ONNX Runtime library
 *   "device"               "cpu", "cuda", "tensorrt" or "auto"
 *   "threads", "beams"     threads for each call, and the summariser's beam width
 */
enum turnstate_status turnstate_engine_new(const char *options_json,
                                           struct turnstate_engine **engine_out);

/**
 * Writes an engine that also knows these entries of one of the schema's entities, and shares
 * this one's models. `entries` is a JSON list, as in a schema, or CSV.
 */
enum turnstate_status turnstate_engine_with_entities(const struct turnstate_engine *engine,
                                                     const char *entity,
                                                     const char *entries,
                                                     struct turnstate_engine **engine_out);

/**
 * Writes an engine whose summariser reads another soft prompt, and shares this one's models.
 * `prompt` is the name of one in the summariser's bundle, or the path of a .safetensors file.
 */
enum turnstate_status turnstate_engine_with_prompt(const struct turnstate_engine *engine,
                                                   const char *prompt,
                                                   struct turnstate_engine **engine_out);

/**
 * Adds a user's message to each of `count` different conversations of this engine, and writes the
 * list of their updates. It applies to all of them or to none, and must have each alone.
 */
enum turnstate_status turnstate_engine_user_batch(const struct turnstate_engine *engine,
                                                  struct turnstate_conversation *const *conversations,
                                                  const char *const *messages,
                                                  size_t count,
                                                  char **updates_json_out);

/**
 * Writes {"device", "domains", "runtime": {"version", "path"}}: what runs where.
 */
enum turnstate_status turnstate_engine_info(const struct turnstate_engine *engine, char **json_out);

/**
 * Loads the summariser now, so that the first summary is as quick as the rest.
 */
enum turnstate_status turnstate_engine_load_summarizer(const struct turnstate_engine *engine);

/**
 * Frees an engine. Its conversations stay usable.
 */
void turnstate_engine_free(struct turnstate_engine *engine);

/**
 * Writes the conversation as bytes, and their count. Free them with turnstate_snapshot_free().
 *
 * A `full` snapshot holds the model's cache, and goes on exactly as the original would. Any other
 * is a few kilobytes. Both hold what the user wrote, unencrypted.
 */
enum turnstate_status turnstate_conversation_snapshot(const struct turnstate_conversation *conversation,
                                                      bool full,
                                                      uint8_t **bytes_out,
                                                      size_t *size_out);

/**
 * Writes the conversation that a snapshot holds. The engine's schema may have gained slots, and
 * its model may be another.
 */
enum turnstate_status turnstate_conversation_restore(const struct turnstate_engine *engine,
                                                     const uint8_t *bytes,
                                                     size_t size,
                                                     struct turnstate_conversation **conversation_out);

/**
 * Frees a snapshot. `size` is the one that was written with it.
 */
void turnstate_snapshot_free(uint8_t *bytes, size_t size);

/**
 * The message of the last call that failed on this thread, or "". It is valid until the next
 * call fails on this thread. Do not free it.
 */
const char *turnstate_last_error(void);

/**
 * Writes {"summary": "..."}, with "plain" or "reduced" set to true where they apply. The first
 * call that needs the summariser loads it.
 */
enum turnstate_status turnstate_conversation_summary(const struct turnstate_conversation *conversation,
                                                     char **json_out);

/**
 * The same, and gives the text to `piece` word by word, on this thread. If `piece` returns false,
 * the status is TURNSTATE_CANCELLED. It must not change or free the conversation.
 */
enum turnstate_status turnstate_conversation_stream_summary(const struct turnstate_conversation *conversation,
                                                            turnstate_piece piece,
                                                            void *context,
                                                            char **json_out);

/**
 * Writes {"turns": [{"message", "role", "content", "similarity"}], "threshold"}: the turns that
 * carry the state. `options_json` is NULL, or an object with any of:
 *
 *   "model"      "tracker" or "summarizer": the state model to probe
 *   "threshold"  in place of the one in that model's bundle
 */
enum turnstate_status turnstate_conversation_skeleton(const struct turnstate_conversation *conversation,
                                                      const char *options_json,
                                                      char **json_out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TURNSTATE_H */
