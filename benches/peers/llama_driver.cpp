// What llama.py calls. llama.cpp's option structs change between releases, so only code that is
// compiled against its header can fill them.

#include <algorithm>
#include <cstring>
#include <llama.h>
#include <vector>

static llama_context *context;
static llama_batch batch;
static int vocabulary;

static void start() {
    llama_log_set([](ggml_log_level, const char *, void *) {}, nullptr);
    ggml_backend_load_all();
    llama_backend_init();
}

extern "C" const char *peer_features() {
    start();
    return llama_print_system_info();
}

extern "C" int peer_open(const char *file, int threads, int sequences) {
    start();
    auto loading = llama_model_default_params();
    loading.n_gpu_layers = 0;
    llama_model *model = llama_model_load_from_file(file, loading);
    if (!model) return 1;
    auto options = llama_context_default_params();
    options.n_ctx = options.n_batch = 2048;
    options.n_seq_max = sequences;
    options.n_threads = options.n_threads_batch = threads;
    // Sequences then share the history's cells, and copying one costs nothing.
    options.kv_unified = true;
    // A build for the oldest x86 processors converts float16 in software, so float32 is faster.
    const char *features = llama_print_system_info();
    if (std::strstr(features, "SSE3") && !std::strstr(features, "F16C")) {
        options.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
        options.type_k = options.type_v = GGML_TYPE_F32;
    }
    context = llama_init_from_model(model, options);
    batch = llama_batch_init(options.n_batch, 0, sequences);
    vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));
    return !context;
}

// `ids` holds parts of these `sizes`: the turn's text, the words that its prompts share, and each
// prompt's own. Sequence 0 is the history, of which `cached` tokens are kept.
extern "C" int peer_turn(int cached, const int *ids, const int *sizes, int prompts, int *answers) {
    llama_memory_t memory = llama_get_memory(context);
    if (!cached) llama_memory_clear(memory, false);
    batch.n_tokens = 0;
    auto add = [&](int size, int position, int first, int last) {
        for (int end = position + size; position < end; position++) {
            int at = batch.n_tokens++;
            batch.token[at] = *ids++;
            batch.pos[at] = position;
            batch.logits[at] = false;
            batch.n_seq_id[at] = last - first + 1;
            for (int own = first; own <= last; own++) batch.seq_id[at][own - first] = own;
        }
        return position;
    };
    int after = add(sizes[1], add(sizes[0], cached, 0, prompts), 1, prompts);
    std::vector<int> ends;
    for (int own = 1; own <= prompts; own++) {
        llama_memory_seq_cp(memory, 0, own, -1, -1);
        add(sizes[own + 1], after, own, own);
        ends.push_back(batch.n_tokens - 1);
        batch.logits[ends.back()] = true;
    }
    if (llama_decode(context, batch)) return 1;
    llama_synchronize(context);
    for (int own = 0; own < prompts; own++) {
        const float *logits = llama_get_logits_ith(context, ends[own]);
        answers[own] = std::max_element(logits, logits + vocabulary) - logits;
        llama_memory_seq_rm(memory, own + 1, -1, -1);
    }
    return 0;
}
