"""Single sign-on by OpenID Connect. Only `views` is loaded before someone signs in."""
