from django.http import HttpRequest, JsonResponse

from runreel import __version__


def health(request: HttpRequest) -> JsonResponse:
    """The process is up."""
    return JsonResponse({"status": "ok", "version": __version__})
