from earmark.web.responses import csv_table as csv_table
