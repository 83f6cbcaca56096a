from earmark.stats.significance import binomial_p as binomial_p
