// libcurl, loaded on first use.
#pragma once

#include <curl/curl.h>

#include "hostexec/shared_library.h"

namespace nodesmith {

constexpr const char* libcurl = "libcurl.so.4";

NODESMITH_FROM_LIBRARY(libcurl, curl_easy_cleanup);
NODESMITH_FROM_LIBRARY(libcurl, curl_easy_escape);
NODESMITH_FROM_LIBRARY(libcurl, curl_easy_getinfo);
NODESMITH_FROM_LIBRARY(libcurl, curl_easy_header);
NODESMITH_FROM_LIBRARY(libcurl, curl_easy_init);
NODESMITH_FROM_LIBRARY(libcurl, curl_easy_perform);
NODESMITH_FROM_LIBRARY(libcurl, curl_easy_setopt);
NODESMITH_FROM_LIBRARY(libcurl, curl_easy_strerror);
NODESMITH_FROM_LIBRARY(libcurl, curl_free);
NODESMITH_FROM_LIBRARY(libcurl, curl_multi_add_handle);
NODESMITH_FROM_LIBRARY(libcurl, curl_multi_cleanup);
NODESMITH_FROM_LIBRARY(libcurl, curl_multi_info_read);
NODESMITH_FROM_LIBRARY(libcurl, curl_multi_init);
NODESMITH_FROM_LIBRARY(libcurl, curl_multi_perform);
NODESMITH_FROM_LIBRARY(libcurl, curl_multi_poll);
NODESMITH_FROM_LIBRARY(libcurl, curl_multi_remove_handle);
NODESMITH_FROM_LIBRARY(libcurl, curl_multi_timeout);
NODESMITH_FROM_LIBRARY(libcurl, curl_share_cleanup);
NODESMITH_FROM_LIBRARY(libcurl, curl_share_init);
NODESMITH_FROM_LIBRARY(libcurl, curl_share_setopt);
NODESMITH_FROM_LIBRARY(libcurl, curl_slist_append);
NODESMITH_FROM_LIBRARY(libcurl, curl_slist_free_all);
NODESMITH_FROM_LIBRARY(libcurl, curl_url);
NODESMITH_FROM_LIBRARY(libcurl, curl_url_cleanup);
NODESMITH_FROM_LIBRARY(libcurl, curl_url_get);
NODESMITH_FROM_LIBRARY(libcurl, curl_url_set);
NODESMITH_FROM_LIBRARY(libcurl, curl_version_info);

}  // namespace nodesmith
