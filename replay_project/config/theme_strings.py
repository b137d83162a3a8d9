"""The theme ships no translations. Marking its strings here puts those that our pages show in our catalogue."""

from django.utils.translation import gettext_noop as _

STRINGS = (
    *(_("Select action"), _("Select action to run"), _("Select record"), _("Select all rows"), _("Select value")),
    *(_("Run"), _("Type to search"), _("No results found"), _("Reset filters"), _("More actions")),
    *(_("True"), _("False"), _("Date"), _("General"), _("Cancel"), _("Dark"), _("Light")),
    *(_("Click to cancel"), _("This item will be deleted."), _("Toggle password visibility")),
    *(_("Search apps and models..."), _("Recent searches"), _("No recent searches"), _("Loading more results...")),
    *(_("Welcome back to"), _("Return to site"), _("You have been successfully logged out from the administration")),
    _("After you've created a user, you’ll be able to edit more user options."),
    _(
        "Raw passwords are not stored, so there is no way to see this user’s password, but you can change the "
        'password using <a href="{}" class="text-primary-600 dark:text-primary-500">this form</a>.'
    ),
)
