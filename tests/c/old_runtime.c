/* Answers as an ONNX Runtime that is too old. */
static const char *version(void) { return "1.16.3"; }

static const struct {
    const void *(*api)(unsigned);
    const char *(*version)(void);
} base = {0, version};

const void *OrtGetApiBase(void) { return &base; }
