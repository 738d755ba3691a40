/* Asks for each required slot until none is missing.
 *
 * usage: bot BUNDLE_FOLDER
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <turnstate.h>

static void check(turnstate_status status) {
    if (status != TURNSTATE_OK) {
        fprintf(stderr, "error: %s\n", turnstate_last_error());
        exit(EXIT_FAILURE);
    }
}

/* The next thing to say, or NULL if the order is whole. A real backend would parse the JSON. */
static const char *next_question(const char *update, const char *state) {
    static const char *const questions[][2] = {
        {"\"service\"", "Which service would you like?"},
        {"\"day\"", "On which day shall we collect?"},
        {"\"address\"", "What is the address?"},
    };
    if (strcmp(state, "{}") == 0) return questions[0][1];
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++)
        if (strstr(strstr(update, "\"missing\":"), questions[i][0])) return questions[i][1];
    return NULL;
}

int main(int argc, char **argv) {
    turnstate_engine *engine;
    turnstate_conversation *chat;
    char line[4096], *update, *state;

    snprintf(line, sizeof line, "{\"model\": \"%s\"}", argc > 1 ? argv[1] : "bundle");
    check(turnstate_engine_new(line, &engine));
    check(turnstate_conversation_new(engine, NULL, &chat));
    const char *question = "How can I help?";
    while (question && puts(question) >= 0 && fgets(line, sizeof line, stdin)) {
        check(turnstate_conversation_assistant(chat, question));
        check(turnstate_conversation_user(chat, line, &update));
        check(turnstate_conversation_state(chat, &state));
        question = next_question(update, state);
        if (!question) printf("Booked: %s\n", state);
        turnstate_string_free(update);
        turnstate_string_free(state);
    }
    turnstate_conversation_free(chat);
    turnstate_engine_free(engine);
    return question ? EXIT_FAILURE : EXIT_SUCCESS;
}
