// turnstate for C++17: owning handles over turnstate.h, which documents each call.
//
// A call that fails throws turnstate::Error and changes nothing. Results are JSON text.
#ifndef TURNSTATE_HPP
#define TURNSTATE_HPP

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "turnstate.h"

namespace turnstate {

class Error : public std::runtime_error {
  public:
    Error(turnstate_status status, const std::string &message)
        : std::runtime_error(message), status_(status) {}
    turnstate_status status() const noexcept { return status_; }

  private:
    turnstate_status status_;
};

namespace detail {

inline void check(turnstate_status status) {
    if (status != TURNSTATE_OK) throw Error(status, turnstate_last_error());
}

// An argument as C takes it. C would stop at a NUL, and lose the rest in silence.
class Text {
  public:
    explicit Text(std::string_view text) : text_(text) {
        if (text.find('\0') != text.npos)
            throw Error(TURNSTATE_INVALID_ARGUMENT, "the text holds a NUL character");
    }
    operator const char *() const noexcept { return text_.c_str(); }

  private:
    std::string text_;
};

// Calls a function whose last argument is its output.
template <class Output, class Function, class... Arguments>
Output *output(Function function, const Arguments &...arguments) {
    Output *result = nullptr;
    check(function(arguments..., &result));
    return result;
}

template <class Function, class... Arguments>
std::string json(Function function, const Arguments &...arguments) {
    std::unique_ptr<char, void (*)(char *)> owned(output<char>(function, arguments...),
                                                  turnstate_string_free);
    return owned.get();
}

}  // namespace detail

inline std::string_view version() noexcept { return turnstate_version(); }

enum class SnapshotForm { Full, Small };

// It may move between threads. Any number may call its const methods at once, but any other
// method must have it alone. It stays usable after its engine is gone.
class Conversation {
    using Text = detail::Text;

  public:
    void assistant(std::string_view text) {
        detail::check(turnstate_conversation_assistant(get(), Text(text)));
    }
    std::string user(std::string_view text) {
        return detail::json(turnstate_conversation_user, get(), Text(text));
    }
    std::string push(std::string_view message_json) {
        return detail::json(turnstate_conversation_push, get(), Text(message_json));
    }

    std::string state() const { return detail::json(turnstate_conversation_state, get()); }
    std::string messages() const { return detail::json(turnstate_conversation_messages, get()); }
    std::string summary() const { return detail::json(turnstate_conversation_summary, get()); }
    // `piece` returns false to cancel. What it throws comes out of this call.
    std::string summary(const std::function<bool(std::string_view)> &piece) const {
        struct Stream {
            const std::function<bool(std::string_view)> &piece;
            std::exception_ptr thrown;
        } stream{piece, nullptr};
        turnstate_piece relay = [](const char *text, size_t size, void *context) {
            auto &own = *static_cast<Stream *>(context);
            try {
                return own.piece({text, size});
            } catch (...) {
                own.thrown = std::current_exception();
                return false;
            }
        };
        try {
            return detail::json(turnstate_conversation_stream_summary, get(), relay, &stream);
        } catch (const Error &) {
            if (stream.thrown) std::rethrow_exception(stream.thrown);
            throw;
        }
    }
    std::string skeleton(std::string_view options_json = "{}") const {
        return detail::json(turnstate_conversation_skeleton, get(), Text(options_json));
    }

    void set(std::string_view domain, std::string_view slot, std::string_view value) {
        detail::check(turnstate_conversation_set(get(), Text(domain), Text(slot), Text(value)));
    }
    void clear(std::string_view domain, std::string_view slot) {
        detail::check(turnstate_conversation_set(get(), Text(domain), Text(slot), nullptr));
    }
    void close(std::string_view domain) {
        detail::check(turnstate_conversation_close(get(), Text(domain)));
    }
    void undo() { detail::check(turnstate_conversation_undo(get())); }
    void add_entities(std::string_view entity, std::string_view entries) {
        detail::check(turnstate_conversation_add_entities(get(), Text(entity), Text(entries)));
    }
    void set_reference_date(std::optional<std::string_view> date) {
        const Text text(date.value_or(""));
        const char *iso = text;
        detail::check(turnstate_conversation_set_reference_date(get(), date ? iso : nullptr));
    }

    Conversation fork() const {
        return Conversation(
            detail::output<turnstate_conversation>(turnstate_conversation_fork, get()));
    }

    // Bytes, and not text.
    std::string snapshot(SnapshotForm form = SnapshotForm::Full) const {
        uint8_t *bytes = nullptr;
        size_t size = 0;
        const bool full = form == SnapshotForm::Full;
        detail::check(turnstate_conversation_snapshot(get(), full, &bytes, &size));
        auto release = [size](uint8_t *owned) { turnstate_snapshot_free(owned, size); };
        std::unique_ptr<uint8_t, decltype(release)> owned(bytes, release);
        return std::string(reinterpret_cast<const char *>(bytes), size);
    }

  private:
    friend class Engine;
    explicit Conversation(turnstate_conversation *handle)
        : handle_(handle, turnstate_conversation_free) {}
    turnstate_conversation *get() const noexcept { return handle_.get(); }

    std::unique_ptr<turnstate_conversation, void (*)(turnstate_conversation *)> handle_;
};

// Copies share the models, and any number of threads may use one at once.
class Engine {
    using Text = detail::Text;

  public:
    explicit Engine(std::string_view options_json = "{}")
        : Engine(detail::output<turnstate_engine>(turnstate_engine_new, Text(options_json))) {}

    Conversation conversation(std::string_view options_json = "{}") const {
        return Conversation(detail::output<turnstate_conversation>(
            turnstate_conversation_new, handle_.get(), Text(options_json)));
    }
    Conversation restore(std::string_view snapshot) const {
        const auto *bytes = reinterpret_cast<const uint8_t *>(snapshot.data());
        return Conversation(detail::output<turnstate_conversation>(
            turnstate_conversation_restore, handle_.get(), bytes, snapshot.size()));
    }
    Engine with_entities(std::string_view entity, std::string_view entries) const {
        return Engine(detail::output<turnstate_engine>(
            turnstate_engine_with_entities, handle_.get(), Text(entity), Text(entries)));
    }
    Engine with_prompt(std::string_view prompt) const {
        return Engine(detail::output<turnstate_engine>(turnstate_engine_with_prompt, handle_.get(),
                                                       Text(prompt)));
    }
    std::string user_batch(
        const std::vector<std::pair<Conversation &, std::string_view>> &turns) const {
        std::vector<turnstate_conversation *> chats;
        std::vector<Text> texts;
        for (const auto &[chat, text] : turns) {
            chats.push_back(chat.get());
            texts.emplace_back(text);
        }
        const std::vector<const char *> messages(texts.begin(), texts.end());
        return detail::json(turnstate_engine_user_batch, handle_.get(), chats.data(),
                            messages.data(), turns.size());
    }
    std::string info() const { return detail::json(turnstate_engine_info, handle_.get()); }
    void load_summarizer() const { detail::check(turnstate_engine_load_summarizer(handle_.get())); }

  private:
    explicit Engine(turnstate_engine *handle) : handle_(handle, turnstate_engine_free) {}

    std::shared_ptr<turnstate_engine> handle_;
};

}  // namespace turnstate

#endif  // TURNSTATE_HPP
