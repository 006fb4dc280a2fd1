# A package is for one architecture, and dpkg-shlibdeps refuses the libraries that `make cross` fetches for another.
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/usr/lib/kiloton/targets)
