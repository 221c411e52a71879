title: kubectl config
init:
  create: kubectl config set-context ${{ name }} --namespace ${{ name }}
  status: kubectl config get-contexts ${{ name }}
  destroy: kubectl config delete-context ${{ name }}
