/* Uses every function of the C ABI, rightly and wrongly. */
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

static void *run_thread(void *engine) {
    tracks_and_summarises(engine);
    return NULL;
}

int main(void) {
    turnstate_engine *engine, *richer;
    turnstate_conversation *survivor;
    pthread_t threads[4];
    CHECK(strlen(turnstate_version()) >= 5 && strcmp(turnstate_last_error(), "") == 0);
    OK(turnstate_engine_new(NULL, &engine));
    refuses_bad_arguments(engine);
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
    turnstate_conversation_free(survivor);
    puts("The C tests passed.");
    return EXIT_SUCCESS;
}
