from earmark.metrics.pair import Pair as Pair
