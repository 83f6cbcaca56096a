from earmark.stats.significance import holm as holm
