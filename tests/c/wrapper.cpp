// Uses every method of the C++ wrapper.
#include <cassert>
#include <iostream>
#include <turnstate.hpp>
#include <utility>

template <class Call>
static bool fails(turnstate_status status, Call call) {
    try {
        call();
    } catch (const turnstate::Error &error) {
        return error.status() == status && *error.what();
    }
    return false;
}

static bool holds(const std::string &json, const char *words) { return json.find(words) != json.npos; }

int main() {
    using namespace std::string_view_literals;
    assert(!turnstate::version().empty());
    auto chat = turnstate::Engine().with_entities("station", "Hove").conversation();
    chat.set_reference_date("2027-03-01");
    chat.set_reference_date(std::nullopt);
    chat.add_entities("station", "Bath");
    chat.assistant("Where to?");
    assert(holds(chat.user("A train from Bath to Hove"), R"("text":"Hove")"));
    assert(chat.push(R"({"role": "tool", "content": null})") == "null");
    assert(holds(chat.messages(), "Where to?") && holds(chat.summary(), "summary"));

    assert(holds(chat.skeleton(), "Bath to Hove"));
    std::string streamed;
    const auto whole = chat.summary([&](auto piece) { return !(streamed += piece).empty(); });
    assert(!streamed.empty() && holds(whole, streamed.c_str()));
    assert(fails(TURNSTATE_CANCELLED, [&] { chat.summary([](auto) { return false; }); }));
    assert(fails(TURNSTATE_IO_ERROR, [&] {
        chat.summary([](auto) -> bool { throw turnstate::Error(TURNSTATE_IO_ERROR, "gone"); });
    }));

    auto fork = chat.fork();
    fork.clear("train", "departure");
    fork.set("train", "leave", "5pm");
    assert(fork.state() == R"({"train":{"destination":"Hove","leave":"17:00"}})");
    fork.close("train");
    assert(fork.state() == "{}");

    const turnstate::Engine engine;
    engine.load_summarizer();
    assert(holds(engine.info(), "cpu"));
    auto later = engine.restore(chat.snapshot());
    assert(later.state() == chat.state());
    later.undo();
    assert(later.state() == "{}");

    auto other = engine.conversation();
    assert(holds(engine.user_batch({{later, "Hello"}, {other, "A train to Ely"}}), "ely"));

    assert(fails(TURNSTATE_INVALID_ARGUMENT, [&] { engine.with_prompt("spot"); }));
    assert(fails(TURNSTATE_INVALID_ARGUMENT, [&] { later.user("to Ely\0 on Friday"sv); }));
    assert(fails(TURNSTATE_INVALID_SNAPSHOT, [&] { engine.restore("not one"); }));
    assert(fails(TURNSTATE_INVALID_BUNDLE, [] { turnstate::Engine(R"({"model": "nowhere"})"); }));
    const auto moved = std::move(later);
    assert(fails(TURNSTATE_INVALID_ARGUMENT, [&] { later.state(); }));
    std::cout << "The C++ tests passed.\n";
}
