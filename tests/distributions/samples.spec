# Small packages for dnf and zypper to work on. It is built once for each version, v.
Name: app
Version: %{v}
Release: 1
Summary: A sample
License: MIT
BuildArch: noarch
Requires: app-lib >= %{v}
%description
%install
mkdir -p %{buildroot}/etc
echo 'version = %{v}' >%{buildroot}/etc/app.conf
%files
%config(noreplace) /etc/app.conf

%define sample(r:) %{expand:
%%package -n %1
Summary: A sample
%{-r:Requires: %{-r*}}
%%description -n %1
%%files -n %1
}
%sample app-lib
%sample -r tool-lib tool
%sample tool-lib
%sample glibc
%sample openssl
%sample libzypp
%sample kernel-default
%sample -r nothing-provides-this stranded
