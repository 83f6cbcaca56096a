from earmark.metrics.table import join_signatures as join_signatures
from earmark.metrics.table import signatures_in as signatures_in
