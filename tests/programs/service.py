"""A page of orders for the benchmarks: by Django for `gunicorn service`, or else by aiohttp."""

import json
import sys

ORDERS = [{"id": i, "sku": f"A{i * 7919 % 1000}", "price": i * 1.25} for i in range(30)]
PAGE = """<table>{% for order in orders %}<tr><td>{{ order.id }}<td>{{ order.sku|lower }}
<td>{{ order.price|floatformat:2 }}{% endfor %}</table>"""

if __name__ == "__main__":
    from aiohttp import web

    async def orders(request):
        cheap = sorted(ORDERS, key=lambda order: order["sku"])[:10]
        return web.json_response(cheap, dumps=json.dumps)

    app = web.Application()
    app.add_routes([web.get("/", orders)])
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]))
else:
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.shortcuts import render
    from django.urls import path

    loaders = [("django.template.loaders.locmem.Loader", {"page": PAGE})]
    settings.configure(
        ROOT_URLCONF=__name__,
        ALLOWED_HOSTS=["127.0.0.1"],
        SECRET_KEY="only for a benchmark",
        MIDDLEWARE=[
            "django.middleware.security.SecurityMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.middleware.gzip.GZipMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "OPTIONS": {"loaders": [("django.template.loaders.cached.Loader", loaders)]},
            }
        ],
    )
    urlpatterns = [path("", lambda request: render(request, "page", {"orders": ORDERS}))]
    application = get_wsgi_application()
