// Tracks a conversation, saves it, and goes on from the saved bytes.
//
// usage: chat [OPTIONS_JSON]
#include <iostream>
#include <turnstate.hpp>

int main(int argc, char **argv) try {
    const turnstate::Engine engine(argc > 1 ? argv[1] : "{}");
    auto chat = engine.conversation();
    std::cout << "update  " << chat.user("I need a train to Ely, on Friday.") << '\n';
    const std::string saved = chat.snapshot(turnstate::SnapshotForm::Small);

    auto later = engine.restore(saved);
    later.assistant("Where are you leaving from?");
    std::cout << "update  " << later.user("Norwich.") << '\n'
              << "state   " << later.state() << '\n'
              << "summary " << later.summary() << '\n';
} catch (const turnstate::Error &error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
