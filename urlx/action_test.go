package urlx

import (
	"strings"
	"testing"
)

func TestLoginAndLogout(t *testing.T) {
	for want, targets := range map[string]string{
		"out": `/logout /accounts/logout/ /users/sign_out?x=1 /Account/LogOff /logout.php /logout.html /logout;jsessionid=1A /?logout
			/wp-login.php?action=logout&n=1 /index.php?route=account/logout /index.php?title=Special:UserLogout /wiki/Special:UserLogout
			/index.php?title=Special%3AUserLogout /index.php?option=com_users&task=user.logout /?q=user/logout /user/logout/confirm
			/ucp.php?mode=logout /j_spring_security_logout /login/logout.php /index.php?page=logout /LOGOUT /log%6Fut`,
		"in": `/login?next=/ /users/sign-in /users/sign_in /wp-login.php?redirect_to=%2Flogout /user/login /login.html /Account/LogOn
			/index.php?title=Special:UserLogin&returnto=A /wiki/Special:UserLogin /index.php/Special:UserLogin /login/index.php
			/ucp.php?mode=login /doku.php?do=login /accounts/login/ /ServiceLogin /login.jsp;jsessionid=1 /?r=site/login
			/index.php?option=com_users&view=login /session/new /users/auth/login`,
		"": `/docs/logout.html /docs/auth/login.html /how-to-logout /logout/tips /help/logout-problems /search?q=logout / /blog
			/wiki/Login /index.php?title=Logout /blog/in /catalog-in /a?next=/login /news/new`,
	} {
		for target := range strings.FieldsSeq(targets) {
			if u := "http://logout" + target; IsLogin(u) != (want == "in") || IsLogout(u) != (want == "out") {
				t.Errorf("%s: login %v and logout %v, want %q", target, IsLogin(u), IsLogout(u), want)
			}
		}
	}
}

func TestActions(t *testing.T) {
	const hash = "0123456789abcdef0123456789abcdef"
	for kind, targets := range map[string]string{
		"WordPress": `/wp-admin/post.php?post=7&action=trash /wp-admin/x.php?_wpnonce=9f2c41d07a /comment.php?action=approvecomment&c=1
			/shop/?add-to-cart=5 /cart?remove_item=3 /?wc_action=delete`,
		"MediaWiki": `/index.php?title=A&action=rollback /index.php?title=A&action=markpatrolled /index.php?title=A.png&token=0a1b2c3d4e%2B%5C
			/index.php/File:A.png?action=delete`,
		"Rails":   "/posts/7/destroy /posts/7/archive /posts/my-title/delete /n/3/mark_as_read /a?authenticity_token=abcdefgh12 /a/3?_method=delete",
		"Django":  "/admin/shop/item/3/delete/ /cart/add/5/ /a?csrfmiddlewaretoken=x /todo/3/complete/ /accounts/delete-account/",
		"Laravel": "/users/delete/7 /delete-post/7 /a?_token=abcdefgh12 /clear-cache /notifications/mark-all-read /u/550e8400-e29b-41d4-a716-446655440000/lock",
		"Moodle":  "/course/mod.php?hide=12 /course/view.php?id=2&sesskey=Zk3fQ81bLp",
		"forums":  "/viewtopic.php?t=1&bookmark=1&hash=0a1b2c3d /index.php?action=x;sesc=ab /posts/1/react?t=1700000000%2C" + hash + " /a?csrfKey=1",
		"Drupal":  "/admin/reports/status/run-cron?token=AbCdEfGh_12 /?q=node/7/delete /flag/unflag/bookmark/1?token=AbCdEfGh_12",
		"Joomla":  "/index.php?option=com_content&task=articles.publish /index.php?option=com_x&" + hash + "=1",
		"by hand": `/delete.php /delete_photo.php /photo_delete.php?id=3 /deleteUser.do?name=a /delete.html?id=7 /a.php?del=7 /a.php?do=Remove
			/files/delete/a.png /blog/delete/7 /docs/7/delete /Home/Delete/5 /orders/2024/cancel /unsubscribe /vote.php?id=3 /x/%64elete`,
	} {
		for target := range strings.FieldsSeq(targets) {
			if Action("http://a.test"+target) == "" {
				t.Errorf("%s: %s is not seen as an action", kind, target)
			}
		}
	}
	for target := range strings.FieldsSeq(`/ /docs/sql-delete.html /sql/delete.html /docs/delete.html?highlight=row /blog/how-to-remove-rust
		/wiki/Delete /tag/trash/ /docs/delete/ /search?q=delete /?s=remove /index.php?action=view&id=7 /index.php?title=Delete&action=edit
		/index.php?action=history /posts/7/edit /posts/new /admin/shop/item/add/ /archive/2024 /archive /watch?v=12 /block/1234 /install
		/viewtopic.php?t=1&start=20 /2024/05/remove-rust/ /2024/05/12/delete-old-files /questions/123/remove-duplicates-from-a-list
		/edit.php?post_status=trash /edit.php?deleted=1 /issues?state=closed /list?pageToken=abcdefgh12 /price?token=ETH /?annonce=12
		/img/delete.png /js/remove.js?v=3 /a.jpg?token=abcdefgh12 /login?next=/posts/7/delete /x?mode=markdown /password/reset
		/Special:Log?hide_bots=1 /commit?hash=0123456789abcdef /trash-talk /followers/7 /library/os.remove.html /join /?mode=list`) {
		if why := Action("http://delete.test" + target); why != "" {
			t.Errorf("%s: %s", target, why)
		}
	}
}
