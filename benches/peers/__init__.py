"""Times turnstate beside its peers, alternating on the same dialogues and threads."""

import os

# ONNX Runtime reads this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
