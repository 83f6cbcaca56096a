from earmark.metrics.recording import Recording as Recording
from earmark.metrics.recording import Source as Source
