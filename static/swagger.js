// Starts Swagger UI, which FastAPI's own page does with an inline script.

const domNode = document.getElementById("swagger-ui");
SwaggerUIBundle({ domNode, url: domNode.dataset.url, deepLinking: true, validatorUrl: null });
