/* Choosing a request's proxy, and logging in to it. */
#pragma once

#include "net/request.h"

/* No password is sent before the proxy has said which ways of logging in it accepts. */
void ce_proxy_configure(ce_http *request, const ce_net_settings *settings);
/* Completes the response with what the proxy said. */
void ce_proxy_conclude(ce_http *request);

bool ce_proxy_wants_login(const ce_response *response);
/* After a failed login: whether the proxy offers another way, which the host's requests then use.
 */
bool ce_proxy_choose_next_login(const ce_http *request);
/* What the user can do about a failed login. */
const char *ce_proxy_login_advice(const ce_response *response);
