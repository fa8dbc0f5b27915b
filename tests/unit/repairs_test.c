/* Modes and ACLs as chmod(1) and setfacl(1) compute them, tables of cron, and the typed calls that stand for a
 * shell line. */
#include "unit.h"

#include "host/files/acl.h"
#include "host/files/crontab.h"
#include "host/files/modes.h"
#include "toolsets/linux/typed_calls.h"
#include <fcntl.h>

#include <spawn.h>
#include <sys/wait.h>

static const char *some_mode(struct arena *a)
{
    struct buf text = {a};

    if (!draw(4))
        return arena_printf(a, draw(3) ? "%04zo" : "%05zo", draw(010000));
    for (size_t clauses = 1 + draw(3); clauses--;) {
        for (size_t whom = draw(3); whom--;)
            buf_char(&text, "ugoa"[draw(4)]);
        buf_char(&text, "+-="[draw(3)]);
        for (size_t rights = draw(4); rights--;)
            buf_char(&text, "rwxXst"[draw(6)]);
        buf_add(&text, clauses ? "," : "");
    }
    return text.data;
}

static mode_t after_real_chmod(const char *text, const char *path)
{
    const char *const *argv = WORDS("sh", "-c", "umask 022; chmod -- \"$0\" \"$1\" 2>/dev/null; :", text, path);
    struct stat seen;
    pid_t pid;

    assert_int_equal(posix_spawnp(&pid, "sh", NULL, NULL, (char *const *)argv, environ), 0);
    assert_int_equal(waitpid(pid, NULL, 0), pid);
    assert_int_equal(stat(path, &seen), 0);
    return seen.st_mode;
}

TEST(a_mode_is_what_chmod_makes_of_it)
{
    const char *folder = scratch_folder(a), *file = arena_printf(a, "%s/file", folder),
               *inner = arena_printf(a, "%s/inner", folder);

    assert_int_equal(close(creat(file, 0600)), 0);
    assert_int_equal(mkdir(inner, 0700), 0);
    for (int round = 0; round < 300; round++) {
        const char *text = some_mode(a), *path = draw(2) ? file : inner;
        mode_t old = (mode_t)draw(010000) | (path == file ? S_IFREG : S_IFDIR);

        assert_null(syntax_mode(text));
        assert_int_equal(chmod(path, old & 07777), 0);
        assert_string_equal(arena_printf(a, "%o %s %o", old, text, mode_after(text, old)),
                            arena_printf(a, "%o %s %o", old, text, after_real_chmod(text, path)));
    }
}

TEST(what_is_no_mode_is_refused)
{
    for (const char *const *text = WORDS("", "64", "0888", "106440", "rwx", "u", "u+x,", ",u+x", "u+z", "u=g",
                                         "u+x o-w", "--reference=/etc");
         *text; text++)
        assert_non_null(syntax_mode(*text));
}

static const char *calls_of(struct arena *a, const char *line)
{
    const json_t *all = typed_calls_for(a, line);
    struct words calls = {0};

    EACH_ITEM (call, all)
        words_addf(a, &calls, "%s %s", get_text(call, "tool"),
                   text_swap(a, json_compact(a, get(call, "arguments")), "\"", '\''));
    return words_join(a, &calls, "; ");
}

TEST(a_line_becomes_the_calls_that_do_the_same)
{
    static const char *const lines[][2] = {
        {"sudo chmod -R u=rwX,go= '/srv/my app'",
         "file_manage {'action':'chmod','path':'/srv/my app','mode':'u=rwX,go=','recursive':true}"},
        {"chmod -x /a", "file_manage {'action':'chmod','path':'/a','mode':'-x'}"},
        {"cd /srv && chown app:app x", "file_manage {'action':'chown','path':'/srv/x','owner':'app:app'}"},
        {"chattr -i /a", "file_manage {'action':'attr','path':'/a','attribute':'-i'}"},
        {"mkdir -pm 750 /a/b", "file_manage {'action':'mkdir','path':'/a/b','mode':'750'}"},
        {"ln -sf ../available/shop /etc/enabled/",
         "file_manage {'action':'link','target':'../available/shop','path':'/etc/enabled/shop'}"},
        {"cp -p /a /b", "file_manage {'action':'copy','path':'/a','to':'/b'}"},
        {"kill -9 12 13",
         "process_signal {'pid':12,'signal':'KILL'}; process_signal {'pid':13,'signal':'KILL'}"},
        {"kill -s SIGHUP 12", "process_signal {'pid':12,'signal':'HUP'}"},
        {"apt-get install -y curl jq", "package_manage {'action':'install','packages':['curl','jq']}"},
        {"usermod -aG adm,docker bob",
         "user_manage {'action':'groups','user':'bob','groups':['adm','docker']}"},
        {"sysctl -w vm.swappiness=10",
         "system_configure {'action':'sysctl','name':'vm.swappiness','value':'10'}"},
        {"setsebool -P httpd_can_network_connect=1",
         "system_configure {'action':'selinux_boolean','name':'httpd_can_network_connect','value':'1'}"},
        {"semanage port -a -p tcp -t http_port_t 81",
         "system_configure {'action':'selinux_port','name':'http_port_t','value':'81/tcp'}"},
        {"restorecon -Rv /srv/www", "system_configure {'action':'selinux_relabel','value':'/srv/www'}"},
        {"timedatectl set-timezone UTC", "system_configure {'action':'timezone','value':'UTC'}"},
        {"setfacl -R -dm u:app:rX /a",
         "file_manage {'action':'acl','path':'/a','acl':'d:u:app:rX','recursive':true}"},
        {"setfacl -x g:dev /a", "file_manage {'action':'acl','path':'/a','acl':'g:dev'}"},
        {"cd /srv/shop && docker compose up -d", "container_control {'action':'up','folder':'/srv/shop'}"},
        {"dpkg --configure -a", "package_manage {'action':'repair'}"},
        {"docker container rm old", "container_control {'action':'remove','container':'old'}"},
        {"ufw allow 80/tcp",
         "firewall_manage {'action':'allow','port':'80','protocol':'tcp','firewall':'ufw'}"},
        {"ufw deny from 192.0.2.7", "firewall_manage {'action':'deny','from':'192.0.2.7','firewall':'ufw'}"},
        {"ufw allow from 192.0.2.0/24 to any port 1:9 proto udp",
         "firewall_manage "
         "{'action':'allow','port':'1-9','protocol':'udp','from':'192.0.2.0/24','firewall':'ufw'}"},
        {"ufw delete deny 80", "firewall_manage {'action':'delete','rule':'deny 80','firewall':'ufw'}"},
        {"firewall-cmd --permanent --zone=home --add-port=80/tcp && firewall-cmd --reload",
         "firewall_manage "
         "{'action':'allow','port':'80','protocol':'tcp','firewall':'firewalld','chain':'home'}"},
        {"firewall-cmd --remove-service=http",
         "firewall_manage {'action':'delete','rule':'service http','firewall':'firewalld'}"},
        {"iptables -I INPUT -p tcp --dport 80 -j ACCEPT",
         "firewall_manage {'action':'allow','port':'80','protocol':'tcp','firewall':'iptables'}"},
        {"iptables -t nat -D OUTPUT -j REDIRECT",
         "firewall_manage {'action':'delete','rule':'-j REDIRECT','firewall':'iptables','chain':'nat OUTPUT'}"},
        {"nft add rule inet filter input udp dport 53 drop",
         "firewall_manage {'action':'deny','port':'53','protocol':'udp','firewall':'nftables','chain':'inet "
         "filter input'}"},
        {"lvextend -L+2G vg/db && resize2fs /dev/vg/db", "volume_grow {'path':'/dev/vg/db','by':'2G'}"},
        {"growpart /dev/nvme0n1 2 && xfs_growfs /", "volume_grow {'path':'/dev/nvme0n1p2','by':'all'}"},
        {"mount /dev/sdb1 /data",
         "filesystem_mount {'array_id':'/dev/sdb1','mountpoint':'/data','persist':false}"},
        {"mount -o remount,rw /", "filesystem_mount {'mountpoint':'/','options':'rw','persist':false}"},
        {"umount /data", "filesystem_unmount {'mountpoint':'/data','persist':false}"},
        {"swapoff /dev/sda2", "system_configure {'action':'swap','name':'/dev/sda2','value':'off'}"},
        {"fallocate -l 1G /swap && mkswap /swap && swapon /swap",
         "system_configure {'action':'swap','name':'/swap','value':'1G'}"},
        {"service cron restart", "restart_service {'service':'cron'}"},
        {"systemctl unmask a && systemctl daemon-reload; systemctl enable --now a",
         "service_control {'action':'unmask','service':'a'}; service_control {'action':'daemon_reload'}; "
         "service_control {'action':'enable','service':'a','now':true}"},
    };

    for (size_t i = 0; i < COUNT(lines); i++)
        assert_string_equal(calls_of(a, lines[i][0]), lines[i][1]);
}

TEST(a_line_without_an_exact_counterpart_gets_none)
{
    for (const char *const *line =
             WORDS("chmod 644 relative", "chmod 644 /etc/*.conf", "chmod --reference=/a /b", "chmod 644",
                   "chown -L -R a /b", "ln /a /b", "rm -rf /a", "cp -r /a /b", "mv /a /b /c", "kill -0 12",
                   "kill -9 -12", "kill 1", "kill -s", "kill", "systemctl", "systemctl --user stop a",
                   "systemctl isolate a", "systemctl restart a.timer", "chmod 644 /a && make",
                   "chmod 644 /a || rm /a", "sudo -u bob rm /a", "sudo", "X=1 rm /a", "rm /a/../b", "rm $X",
                   "usermod -G adm bob", "chown -R app /usr", "chmod -R 777 /srv/app", "rm /etc/passwd",
                   "mv /etc /old", "systemctl start poweroff.target", "apt install curl-", "apt-get purge curl",
                   "apt", "docker rm -v old", "setfacl -m u:app /a", "setfacl -b /a", "docker compose up -d",
                   "cd /a && docker compose down -v", "docker exec a b", "docker");
         *line; line++)
        assert_string_equal(arena_printf(a, "%s%s", *line, calls_of(a, *line)), *line);
}

TEST(an_acl_is_what_setfacl_makes_of_it)
{
    static const struct {
        mode_t mode, mode_after;
        const char *before, *change, *after;
    } all[] = {
        {S_IFREG | 0600, 0640, "u::rw,g::-,o::-", "u:33:rX",
         "user::rw-,user:33:r--,group::---,mask::r--,other::---"},
        {S_IFREG | 04750, 04770, "u::rwx,g::rx,o::-", "g:4:rwX,d:g:4:r",
         "user::rwx,group::r-x,group:4:rwx,mask::rwx,other::---"},
        {S_IFREG | 0660, 0640, "u::rw,u:33:rw,g::r,m::rw,o::-", "u:33",
         "user::rw-,group::r--,mask::r--,other::---"},
        {S_IFREG | 0644, 0644, "u::rw,g::r,o::r", "u:33:7,m:r",
         "user::rw-,user:33:rwx,group::r--,mask::r--,other::r--"},
        {S_IFREG | 0600, 0600, "u::rw,u:1:rw,g::-,m::-,o::-", "u:33",
         "user::rw-,user:1:rw-,group::---,mask::---,other::---"},
        {S_IFDIR | 0750, 0750, "u::rwx,g::rx,o::-", "d:u:33:wX",
         "user::rwx,group::r-x,other::---,default:user::rwx,default:user:33:-wx,default:group::r-x,default:"
         "mask::rwx,default:other::---"},
    };
    struct acl before, change;

    for (size_t i = 0; i < COUNT(all); i++) {
        assert_true(acl_parse(a, all[i].before, &before) && acl_parse(a, all[i].change, &change));
        struct acl after = acl_changed(a, &before, &change, all[i].mode);
        assert_string_equal(acl_text(a, after), all[i].after);
        assert_int_equal(acl_mode(&after, all[i].mode) & 07777, all[i].mode_after);
    }
    for (const char *const *text =
             WORDS("", "app:rw", "u:app:read", "u::", "m:app:r", "d", "d:", "u:-x:r", "u:a:r:x", "u:app:8");
         *text; text++)
        assert_non_null(syntax_acl(*text));
}

TEST(a_wider_mask_is_seen_to_give_others_rights)
{
    struct acl before, change;

    assert_true(acl_parse(a, "u::rw,u:1:rw,g::-,m::-,o::-", &before) && acl_parse(a, "u:33:r", &change));
    struct acl after = acl_changed(a, &before, &change, S_IFREG | 0600);
    assert_int_equal(acl_gain(&before, &after, &change), 6);
    assert_int_equal(acl_gain(&after, &before, NULL), 0);
}

TEST(what_cron_would_ignore_is_named)
{
    static const char *const tables[][2] = {
        {"# x\nPATH=/bin\nMAILTO = \"\"\n\n*/5 0-23/2 1,15 jan-mar MON root a=b\n@reboot\troot /x\n", ""},
        {"\n0 24 * * * root x\n", "line 2 has a time that is none"},
        {"0 3 * * root /bin/x\n", "line 1 needs a user and a command after its time"},
        {"0 3 * * * /bin/x --all\n", "line 1 needs a user and a command after its time"},
        {"0 3 * * * root x\r\n", "line 1 ends in a carriage return"},
        {"0 3 * * * root x", "its last line does not end"},
    };

    for (size_t i = 0; i < COUNT(tables); i++)
        assert_string_equal(crontab_problem(a, tables[i][0]) ?: "", tables[i][1]);
}

TEST(a_firewall_or_disk_command_without_an_exact_counterpart_gets_none)
{
    for (const char *const *line =
             WORDS("ufw", "ufw disable", "ufw delete 3", "ufw allow out 80", "ufw allow 80,443/tcp",
                   "ufw allow from any port 80", "ufw limit 22/tcp", "firewall-cmd --reload",
                   "firewall-cmd --add-service=mdns", "iptables -D INPUT 2", "iptables -F",
                   "iptables -A INPUT -j DROP", "iptables -A INPUT -i eth0 -p tcp --dport 80 -j DROP",
                   "nft flush ruleset", "lvextend -L 2G vg/db", "lvresize -L -1G vg/db", "resize2fs /dev/sda1",
                   "growpart /dev/sda 1", "mount -a", "mount /dev/sdb /etc", "umount -l /data", "umount /",
                   "mkswap /dev/sdb", "fallocate -l 1G /big", "swapoff -a");
         *line; line++)
        assert_string_equal(arena_printf(a, "%s%s", *line, calls_of(a, *line)), *line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mode_is_what_chmod_makes_of_it),
        cmocka_unit_test(what_is_no_mode_is_refused),
        cmocka_unit_test(an_acl_is_what_setfacl_makes_of_it),
        cmocka_unit_test(a_wider_mask_is_seen_to_give_others_rights),
        cmocka_unit_test(what_cron_would_ignore_is_named),
        cmocka_unit_test(a_line_becomes_the_calls_that_do_the_same),
        cmocka_unit_test(a_line_without_an_exact_counterpart_gets_none),
        cmocka_unit_test(a_firewall_or_disk_command_without_an_exact_counterpart_gets_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
