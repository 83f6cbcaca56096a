from earmark.stats.significance import signed_rank as signed_rank
