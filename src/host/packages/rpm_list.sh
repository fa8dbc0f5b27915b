# In the form of dpkg's list: state, name, architecture, version.
rpm -qa --qf 'ii %{NAME} %{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n' || exit
