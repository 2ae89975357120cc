from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from oo_admin.accounts.expired_login import send_again
from oo_admin.accounts.sign_on import views as sign_on
from oo_admin.accounts.views import LoginView, PasswordChangeView

urlpatterns = [
    path("login/", LoginView.as_view(), name="login"),
    path("login/sso/", sign_on.start, name="sign_on"),
    path("login/sso/callback/", sign_on.callback, name="sign_on_callback"),
    path("login/unsent/", send_again, name="send_again"),
    # Open to all, so that someone who has lost staff status can still leave.
    path("logout/", login_not_required(LogoutView.as_view()), name="logout"),
    path("password/", PasswordChangeView.as_view(), name="password_change"),
]
