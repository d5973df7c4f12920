"""The API's two public pages. Calls never get this far: `DoorsMiddleware` answers them."""

from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

# Swagger UI styles its elements inline.
with_inline_styles = csp_update({"style-src": [SELF, UNSAFE_INLINE]})

urlpatterns = [
    path("api/v1/openapi.json", login_not_required(SpectacularJSONAPIView.as_view()), name="api-schema"),
    path(
        "api/v1/docs",
        login_not_required(with_inline_styles(SpectacularSwaggerSplitView.as_view(url_name="api-schema"))),
        name="api-docs",
    ),
]
