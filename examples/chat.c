/* Tracks a short conversation, then summarises it. `make example-c` builds and runs it.
 *
 * usage: chat [OPTIONS_JSON], such as '{"model": "my-bundle"}'
 */
#include <stdio.h>
#include <stdlib.h>

#include "turnstate.h"

static void check(turnstate_status status) {
    if (status != TURNSTATE_OK) {
        fprintf(stderr, "error: %s\n", turnstate_last_error());
        exit(EXIT_FAILURE);
    }
}

static void show(const char *label, char *json) {
    printf("%-8s%s\n", label, json);
    turnstate_string_free(json);
}

int main(int argc, char **argv) {
    static const char *const turns[][2] = {
        {"How can I help?", "I need a train to Ely, on Friday."},
        {"Where are you leaving from?", "Norwich. I have to be there by 5.45pm."},
    };
    turnstate_engine *engine;
    turnstate_conversation *chat;
    char *json;

    check(turnstate_engine_new(argc > 1 ? argv[1] : NULL, &engine));
    check(turnstate_conversation_new(engine, NULL, &chat));
    for (size_t i = 0; i < sizeof turns / sizeof *turns; i++) {
        check(turnstate_conversation_assistant(chat, turns[i][0]));
        check(turnstate_conversation_user(chat, turns[i][1], &json));
        show("update", json);
    }
    check(turnstate_conversation_state(chat, &json));
    show("state", json);
    check(turnstate_conversation_summary(chat, &json));
    show("summary", json);

    turnstate_conversation_free(chat);
    turnstate_engine_free(engine);
    return EXIT_SUCCESS;
}
