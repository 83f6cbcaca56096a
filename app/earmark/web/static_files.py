from earmark.web.responses import static_files as static_files
