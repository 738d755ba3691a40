/* Uses every function of the C ABI, rightly and wrongly. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "turnstate.h"

#define CHECK(condition)                                                              \
    do {                                                                              \
        if (!(condition)) {                                                           \
            fprintf(stderr, "line %d: %s\nlast error: %s\n", __LINE__, #condition,    \
                    turnstate_last_error());                                          \
            exit(EXIT_FAILURE);                                                       \
        }                                                                             \
    } while (0)
#define OK(call) CHECK((call) == TURNSTATE_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(turnstate_last_error(), words))

static int state_is(const turnstate_conversation *chat, const char *expected) {
    char *json;
    OK(turnstate_conversation_state(chat, &json));
    int same = strcmp(json, expected) == 0;
    if (!same) fprintf(stderr, "the state is %s\n", json);
    turnstate_string_free(json);
    return same;
}

static int holds(char *json, const char *words) {
    int found = strstr(json, words) != NULL;
    turnstate_string_free(json);
    return found;
}

static void tracks_and_summarises(const turnstate_engine *engine) {
    turnstate_conversation *chat, *fork;
    char *json;
    OK(turnstate_engine_info(engine, &json));
    CHECK(holds(json, "\"device\":\"cpu\""));
    OK(turnstate_conversation_new(engine, "{\"domains\": [\"train\"]}", &chat));
    OK(turnstate_conversation_assistant(chat, "Where are you travelling to?"));
    OK(turnstate_conversation_user(chat, "Ely, on Friday", &json));
    CHECK(holds(json, "\"source\":{\"message\":1,\"start\":8,\"end\":14,\"text\":\"Friday\"}"));
    OK(turnstate_conversation_summary(chat, &json));
    CHECK(holds(json, "friday"));

    OK(turnstate_conversation_fork(chat, &fork));
    OK(turnstate_conversation_push(fork, "{\"role\": \"tool\", \"content\": null}", &json));
    CHECK(holds(json, "null"));
    OK(turnstate_conversation_set(fork, "train", "leave", "5pm"));
    OK(turnstate_conversation_set(fork, "train", "day", NULL));
    CHECK(state_is(fork, "{\"train\":{\"destination\":\"ely\",\"leave\":\"17:00\"}}"));
    OK(turnstate_conversation_close(fork, "train"));
    CHECK(state_is(fork, "{}"));
    CHECK(state_is(chat, "{\"train\":{\"destination\":\"ely\",\"day\":\"friday\"}}"));
    OK(turnstate_conversation_undo(chat));
    CHECK(state_is(chat, "{}"));
    turnstate_conversation_free(chat);
    turnstate_conversation_free(fork);
}

static void refuses_bad_arguments(const turnstate_engine *engine) {
    const turnstate_status invalid = TURNSTATE_INVALID_ARGUMENT;
    turnstate_engine *other = NULL;
    turnstate_conversation *chat = NULL;
    char *json = NULL;
    FAILS(turnstate_engine_new(NULL, NULL), invalid, "NULL");
    FAILS(turnstate_engine_new("{\"modle\": 1}", &other), invalid, "modle");
    FAILS(turnstate_engine_new("{\"model\": \"nowhere\"}", &other), TURNSTATE_INVALID_BUNDLE, "nowhere");
    FAILS(turnstate_engine_new("{\"schema\": \"nowhere\"}", &other), TURNSTATE_IO_ERROR, "nowhere");
    FAILS(turnstate_engine_new("{\"schema\": {}}", &other), TURNSTATE_INVALID_SCHEMA, "domains");
    FAILS(turnstate_engine_new("{\"beams\": 999}", &other), TURNSTATE_LIMIT_EXCEEDED, "beams");
    FAILS(turnstate_conversation_new(NULL, NULL, &chat), invalid, "engine is NULL");
    FAILS(turnstate_conversation_new(engine, "{\"domains\": [\"bus\"]}", &chat), invalid, "bus");
    FAILS(turnstate_engine_with_entities(engine, "bus", "[]", &other), invalid, "no entity");
    CHECK(other == NULL && chat == NULL);

    OK(turnstate_conversation_new(engine, NULL, &chat));
    FAILS(turnstate_conversation_user(NULL, "hi", &json), invalid, "conversation is NULL");
    FAILS(turnstate_conversation_user(chat, NULL, &json), invalid, "message is NULL");
    FAILS(turnstate_conversation_user(chat, "a train to Ely \xff", &json), invalid, "UTF-8");
    FAILS(turnstate_conversation_push(chat, "{", &json), invalid, "bad message");
    FAILS(turnstate_conversation_state(chat, NULL), invalid, "NULL");
    FAILS(turnstate_conversation_summary(NULL, &json), invalid, "NULL");
    FAILS(turnstate_conversation_set(chat, "train", NULL, "x"), invalid, "slot is NULL");
    FAILS(turnstate_conversation_undo(chat), invalid, "no turn");
    CHECK(json == NULL && state_is(chat, "{}"));
    turnstate_conversation_free(chat);

    turnstate_conversation_free(NULL);
    turnstate_engine_free(NULL);
    turnstate_string_free(NULL);
}

static bool count_to_three(const char *text, size_t size, void *count) {
    CHECK(size > 0 && text[size - 1] != ' ');
    return ++*(int *)count != 3;
}

static void batches_and_streams(const turnstate_engine *engine) {
    const turnstate_status invalid = TURNSTATE_INVALID_ARGUMENT;
    const char *messages[] = {"A train to Ely", "A cheap restaurant"}, *holed[] = {"Hello", NULL};
    turnstate_conversation *chats[2];
    turnstate_engine *other;
    char *json;
    for (int i = 0; i < 2; i++) OK(turnstate_conversation_new(engine, NULL, &chats[i]));
    turnstate_conversation *twice[] = {chats[0], chats[0]};
    FAILS(turnstate_engine_user_batch(engine, twice, messages, 2, &json), invalid, "twice");
    FAILS(turnstate_engine_user_batch(engine, chats, holed, 2, &json), invalid, "NULL");
    FAILS(turnstate_engine_user_batch(engine, NULL, messages, 2, &json), invalid, "NULL");
    OK(turnstate_engine_user_batch(engine, NULL, NULL, 0, &json));
    CHECK(holds(json, "[]") && state_is(chats[0], "{}"));
    OK(turnstate_engine_user_batch(engine, chats, messages, 2, &json));
    CHECK(holds(json, "cheap") && state_is(chats[0], "{\"train\":{\"destination\":\"ely\"}}"));

    int count = 0;
    FAILS(turnstate_conversation_stream_summary(chats[0], NULL, NULL, &json), invalid, "NULL");
    FAILS(turnstate_conversation_stream_summary(chats[0], count_to_three, &count, &json),
          TURNSTATE_CANCELLED, "cancelled");
    CHECK(count == 3);
    OK(turnstate_conversation_stream_summary(chats[0], count_to_three, &count, &json));
    CHECK(holds(json, "ely") && count > 6);
    OK(turnstate_conversation_skeleton(chats[0], NULL, &json));
    CHECK(holds(json, "\"content\":\"A train to Ely\""));
    FAILS(turnstate_conversation_skeleton(chats[0], "{\"model\": 1}", &json), invalid, "options");
    FAILS(turnstate_engine_with_prompt(engine, "spot", &other), invalid, "soft prompt");
    for (int i = 0; i < 2; i++) turnstate_conversation_free(chats[i]);
}

static void saves_and_restores(const turnstate_engine *engine, bool full) {
    turnstate_conversation *chat, *later = NULL;
    uint8_t *bytes;
    size_t size;
    char *json;
    OK(turnstate_conversation_new(engine, NULL, &chat));
    OK(turnstate_conversation_set_reference_date(chat, "2027-03-01"));
    OK(turnstate_conversation_set_reference_date(chat, NULL));
    FAILS(turnstate_conversation_set_reference_date(chat, "soon"), TURNSTATE_INVALID_ARGUMENT, "date");
    OK(turnstate_conversation_user(chat, "A train to Ely", NULL));
    FAILS(turnstate_conversation_snapshot(chat, full, &bytes, NULL), TURNSTATE_INVALID_ARGUMENT, "NULL");
    FAILS(turnstate_conversation_snapshot(chat, full, NULL, &size), TURNSTATE_INVALID_ARGUMENT, "NULL");
    OK(turnstate_conversation_snapshot(chat, full, &bytes, &size));
    turnstate_conversation_free(chat);

    FAILS(turnstate_conversation_restore(engine, NULL, 0, &later), TURNSTATE_INVALID_ARGUMENT, "NULL");
    FAILS(turnstate_conversation_restore(engine, bytes, size - 1, &later), TURNSTATE_INVALID_SNAPSHOT, "cut");
    FAILS(turnstate_conversation_restore(engine, bytes, SIZE_MAX, &later), TURNSTATE_LIMIT_EXCEEDED, "size");
    CHECK(later == NULL);
    OK(turnstate_conversation_restore(engine, bytes, size, &later));
    turnstate_snapshot_free(bytes, size);
    turnstate_snapshot_free(NULL, 0);
    OK(turnstate_conversation_user(later, "On Friday", NULL));
    CHECK(state_is(later, "{\"train\":{\"destination\":\"ely\",\"day\":\"friday\"}}"));
    OK(turnstate_conversation_messages(later, &json));
    CHECK(holds(json, "[{\"role\":\"user\",\"content\":\"A train to Ely\"},"));
    turnstate_conversation_free(later);
}

/* An engine, a conversation and its fork, freed in each of the six orders. */
static void frees_in_any_order(void) {
    for (int order = 0; order < 6; order++) {
        turnstate_engine *engine;
        turnstate_conversation *chats[2];
        OK(turnstate_engine_new(NULL, &engine));
        OK(turnstate_conversation_new(engine, NULL, &chats[0]));
        OK(turnstate_conversation_user(chats[0], "A train to Ely", NULL));
        OK(turnstate_conversation_fork(chats[0], &chats[1]));
        for (int step = 0; step < 3; step++) {
            int which = (order + step * (1 + order / 3)) % 3;
            if (which == 2) {
                turnstate_engine_free(engine);
            } else {
                turnstate_conversation_free(chats[which]);
                chats[which] = NULL;
            }
            for (int i = 0; i < 2; i++)
                if (chats[i]) OK(turnstate_conversation_user(chats[i], "On Friday", NULL));
        }
    }
}

/* A host that starts ONNX Runtime before turnstate does, and lets go of it while turnstate runs.
 * The wheel has no headers, so this goes by places in the C API's table, which never change. */
static int shares_the_runtime(const char *path) {
    enum { CREATE_ENV = 3, RELEASE_ENV = 92, API_VERSION = 21, LOG_ERRORS = 3 };
    typedef void (*function)(void);
    typedef struct { const function *(*get_api)(uint32_t); } api_base;
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL), *environment, *second;
    CHECK(library != NULL);
    const api_base *(*get_base)(void) = (const api_base *(*)(void))dlsym(library, "OrtGetApiBase");
    const function *api = get_base()->get_api(API_VERSION);
    void *(*create)(int, const char *, void **) = (void *(*)(int, const char *, void **))api[CREATE_ENV];
    void (*release)(void *) = (void (*)(void *))api[RELEASE_ENV];

    turnstate_engine *engine;
    CHECK(create(LOG_ERRORS, "host", &environment) == NULL);
    OK(turnstate_engine_new(NULL, &engine));
    release(environment);
    tracks_and_summarises(engine);
    turnstate_engine_free(engine);
    CHECK(create(LOG_ERRORS, "host again", &second) == NULL);
    release(second);
    return EXIT_SUCCESS;
}

/* Runs this program again as that host, which has to be a process of its own. */
static void runs_beside_a_host(const turnstate_engine *engine, const char *program) {
    char *json, command[8192];
    OK(turnstate_engine_info(engine, &json));
    const char *path = strstr(json, "\"path\":") + strlen("\"path\":");
    int length = (int)(strrchr(path, '"') - path) + 1;
    snprintf(command, sizeof command, "\"%s\" %.*s", program, length, path);
    turnstate_string_free(json);
    CHECK(system(command) == 0);
}

/* Still in use as the process exits. */
static turnstate_engine *volatile live_engine;
static turnstate_conversation *volatile live_chat;

static void *run_thread(void *engine) {
    tracks_and_summarises(engine);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc > 1) return shares_the_runtime(argv[1]);
    turnstate_engine *engine, *richer;
    turnstate_conversation *survivor;
    pthread_t threads[4];
    CHECK(strlen(turnstate_version()) >= 5 && strcmp(turnstate_last_error(), "") == 0);
    OK(turnstate_engine_new(NULL, &engine));
    refuses_bad_arguments(engine);
    saves_and_restores(engine, true);
    saves_and_restores(engine, false);
    batches_and_streams(engine);
    frees_in_any_order();
    runs_beside_a_host(engine, argv[0]);
    OK(turnstate_engine_load_summarizer(engine));
    for (int i = 0; i < 4; i++) CHECK(pthread_create(&threads[i], NULL, run_thread, engine) == 0);
    for (int i = 0; i < 4; i++) CHECK(pthread_join(threads[i], NULL) == 0);

    OK(turnstate_engine_with_entities(engine, "food", "[\"tapas\"]", &richer));
    OK(turnstate_conversation_new(richer, NULL, &survivor));
    turnstate_engine_free(richer);
    turnstate_engine_free(engine);
    OK(turnstate_conversation_add_entities(survivor, "restaurant", "Chez Nous,ours"));
    OK(turnstate_conversation_set(survivor, "restaurant", "name", "ours"));
    OK(turnstate_conversation_set(survivor, "restaurant", "name", NULL));
    OK(turnstate_conversation_user(survivor, "I need a tapas restaurant.", NULL));
    CHECK(state_is(survivor, "{\"restaurant\":{\"food\":\"tapas\"}}"));
    OK(turnstate_engine_new("{\"threads\": 2}", &engine));
    live_engine = engine;
    live_chat = survivor;
    puts("The C tests passed.");
    return EXIT_SUCCESS;
}
